package main

import (
	"context"
	"time"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/segmentio/kafka-go"
)

const batchWait = 10 * time.Millisecond

var kafkaSpec = service.NewConfigSpec().Fields(service.NewStringField("broker"), service.NewStringField("topic"), service.NewIntField("batch"))

// kafkaInput commits a batch as soon as it is acknowledged. A real input would also wait
// for the batches before it, so this one errs on the cheap side.
type kafkaInput struct {
	reader *kafka.Reader
	batch  int
}

func newKafkaInput(config *service.ParsedConfig, _ *service.Resources) (service.BatchInput, error) {
	broker, err := config.FieldString("broker")
	if err != nil {
		return nil, err
	}
	topic, err := config.FieldString("topic")
	if err != nil {
		return nil, err
	}
	batch, err := config.FieldInt("batch")
	if err != nil {
		return nil, err
	}
	return service.AutoRetryNacksBatched(&kafkaInput{batch: batch, reader: kafka.NewReader(kafka.ReaderConfig{
		Brokers: []string{broker}, Topic: topic, GroupID: topic,
		QueueCapacity: 10_000, CommitInterval: time.Second, JoinGroupBackoff: 100 * time.Millisecond,
	})}), nil
}

func (*kafkaInput) Connect(context.Context) error { return nil }

func (k *kafkaInput) Close(context.Context) error { return k.reader.Close() }

func (k *kafkaInput) ReadBatch(ctx context.Context) (service.MessageBatch, service.AckFunc, error) {
	record, err := k.reader.FetchMessage(ctx)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, batchWait)
	defer cancel()
	var (
		records []kafka.Message
		batch   service.MessageBatch
	)
	for err == nil {
		if records, batch = append(records, record), append(batch, service.NewMessage(record.Value)); len(batch) == k.batch {
			break
		}
		record, err = k.reader.FetchMessage(ctx)
	}
	return batch, func(ctx context.Context, _ error) error { return k.reader.CommitMessages(ctx, records...) }, nil
}
