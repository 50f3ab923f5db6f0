# Build from the repository's root: docker build -f deploy/Dockerfile -t stancestream .
FROM golang:1.26.8-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /stancestream ./cmd/stancestream

# The program opens libraries at run time, so it needs the C library's loader even without cgo.
# Nothing here can install the embedded servers: give it Kafka, ClickHouse and a model server.
FROM gcr.io/distroless/base-debian12:nonroot
COPY --from=build /stancestream /stancestream
USER 65532:65532
ENV HOME=/home/nonroot STANCESTREAM_LOG=json
ENTRYPOINT ["/stancestream"]
