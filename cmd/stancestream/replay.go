package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/stancestream/stancestream/internal/app"
	"github.com/stancestream/stancestream/internal/eval"
)

type replayCommand struct {
	Dataset string     `arg:"" help:"mt-csd, zs-csd, or a file with target and stance fields."`
	Data    string     `placeholder:"DIR" help:"The benchmark's folder (default: download it from its authors' repository)."`
	Split   string     `enum:",test,valid,dev,train" default:"" placeholder:"NAME" help:"test (default), valid or train."`
	Release string     `enum:",2024,2025" default:"" placeholder:"YEAR" help:"MT-CSD's splits: 2025 (default) or 2024."`
	Target  []string   `sep:"none" placeholder:"NAME" help:"Only this target's items. May repeat."`
	Limit   uint       `placeholder:"N" help:"A seeded sample of this many items."`
	Seed    uint64     `default:"1" help:"The sample's seed."`
	Export  string     `placeholder:"FILE" help:"Write each item's gold label and verdict there, as JSON Lines."`
	Judge   judgeFlags `embed:""`
}

func (*replayCommand) Help() string {
	return `It judges exactly the labelled pairs of comment and target, through Kafka and ClickHouse, in the namespace "replay". An item that could not be judged counts as wrong. If it is interrupted, the same command goes on from there.

Examples:

  stancestream replay mt-csd --limit 200
  stancestream replay zs-csd --model-url http://localhost:8000/v1 --json
  stancestream replay labelled.csv --export rows.jsonl`
}

func (c *replayCommand) Run(s *session) error {
	cfg, err := s.ownConfig("replay")
	if err := errors.Join(err, c.Judge.apply(&cfg)); err != nil {
		return err
	}
	if c.Export != "" && c.Export == c.Dataset {
		return errors.New("--export would overwrite the file to replay; name another")
	}
	data, err := app.LoadDataset(s.ctx, cfg, app.Selection{
		Name: c.Dataset, Dir: c.Data, Split: strings.Replace(c.Split, "dev", "valid", 1), Release: c.Release,
		Targets: c.Target, Limit: int(c.Limit), Seed: c.Seed,
	}, s.output())
	if err != nil {
		return err
	}
	cfg.Targets = data.Targets()
	return s.with(cfg, judging, func(service *app.Service) error {
		s.announce(service)
		s.say("Replaying %s items of %s.", count(len(data.Items)), data.Name)
		started := time.Now()
		report, err := service.Replay(s.ctx, data, s.runProgress(true))
		if err != nil {
			return err
		}
		s.clearProgress()
		s.say("Finished in %v.", time.Since(started).Round(100*time.Millisecond))
		return errors.Join(s.result(report, func() { s.printReport(report) }), c.export(report.Rows))
	})
}

func (c *replayCommand) export(rows []eval.Row) error {
	if c.Export == "" {
		return nil
	}
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for i := range rows {
		if err := encoder.Encode(&rows[i]); err != nil {
			return err
		}
	}
	if err := os.WriteFile(c.Export, lines.Bytes(), 0o600); err != nil {
		return fmt.Errorf("--export: %w; the verdicts are stored, so another try takes a moment", err)
	}
	return nil
}
