# `goreleaser release --snapshot --clean` writes the archives to dist/.
version: 2
project_name: stancestream

builds:
  - main: ./cmd/stancestream
    # Libraries are opened at run time without cgo, so no target needs a C compiler.
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X {{ .ModulePath }}/internal/app.releaseVersion=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    files: [README.md, CHANGELOG.md, LICENSE, docs/*]

# There is no place to publish to yet.
release:
  disable: true
