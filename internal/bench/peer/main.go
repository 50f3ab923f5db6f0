// Command peer is Benthos with a thin Kafka input: the general stream processor that `make bench` compares with.
package main

import (
	"context"
	"net/http"

	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"
)

// idleConnections is above any concurrency that is tried. Go's default of 2 would have Benthos dial for most calls.
const idleConnections = 1024

func main() {
	if transport, ok := http.DefaultTransport.(*http.Transport); ok {
		transport.MaxIdleConns, transport.MaxIdleConnsPerHost = idleConnections, idleConnections
	}
	service.MustRegisterBatchInput("kafka", kafkaSpec, newKafkaInput)
	service.RunCLI(context.Background())
}
