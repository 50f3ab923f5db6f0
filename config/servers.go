package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
)

// The ways to log in to Kafka.
const (
	SASLPlain       = "plain"
	SASLScramSHA256 = "scram-sha-256"
	SASLScramSHA512 = "scram-sha-512"
)

// Kafka is embedded unless it has brokers.
type Kafka struct {
	Brokers []string `yaml:"brokers"`
	// Partitions and Retention apply when the topic is created. 0 partitions picks a default.
	Partitions int      `yaml:"partitions"`
	Retention  Duration `yaml:"retention"`

	// TLS, if nil, is on whenever there is a login or a certificate, so that no password travels in the clear by default.
	TLS      *bool  `yaml:"tls"`
	CAFile   string `yaml:"ca_file"`
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
	SASL     string `yaml:"sasl"`
	Username string `yaml:"username"`
	Password Secret `yaml:"password"`
}

// TLSConfig is nil if the connection is plain.
func (k *Kafka) TLSConfig() (*tls.Config, error) {
	if k.TLS == nil && k.Username+k.CAFile+k.CertFile == "" || k.TLS != nil && !*k.TLS {
		return nil, nil
	}
	return readTLS("kafka", k.CAFile, k.CertFile, k.KeyFile)
}

func (k *Kafka) validate() error {
	switch {
	case k.Partitions < 0 || k.Partitions > maxPartitions:
		return fmt.Errorf("kafka.partitions is %d; give 1 to %d", k.Partitions, maxPartitions)
	case !slices.Contains([]string{SASLPlain, SASLScramSHA256, SASLScramSHA512}, strings.ToLower(k.SASL)):
		return fmt.Errorf("there is no kafka.sasl %q; choose from: %s, %s, %s", k.SASL, SASLPlain, SASLScramSHA256, SASLScramSHA512)
	case (k.Username == "") != (k.Password == ""):
		return errors.New("kafka.username and kafka.password go together")
	}
	for _, broker := range k.Brokers {
		if _, _, err := net.SplitHostPort(broker); err != nil || strings.ContainsAny(broker, "/@") {
			return errors.New("--kafka takes host:port, or several with commas between them, such as localhost:9092")
		}
	}
	return nil
}

// ClickHouse is embedded unless it has a DSN.
type ClickHouse struct {
	DSN Secret `yaml:"dsn"`
	// Password, if set, replaces the DSN's, and needs no percent-encoding.
	Password Secret `yaml:"password"`
	CAFile   string `yaml:"ca_file"`
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// TLSConfig is nil if the DSN says all there is to say.
func (c *ClickHouse) TLSConfig() (*tls.Config, error) {
	if c.CAFile+c.CertFile+c.KeyFile == "" {
		return nil, nil
	}
	return readTLS("clickhouse", c.CAFile, c.CertFile, c.KeyFile)
}

func readTLS(section, caFile, certFile, keyFile string) (*tls.Config, error) {
	settings := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		authorities, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("%s.ca_file: %w", section, err)
		}
		if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s.ca_file: %s holds no certificate in PEM form", section, caFile)
		}
	}
	if certFile+keyFile != "" {
		own, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("%s.cert_file and key_file: %w", section, err)
		}
		settings.Certificates = []tls.Certificate{own}
	}
	return settings, nil
}
