# One model call for each comment, and batched inserts. As Benthos's tuning guide advises, input and output are
# batched, processing has its own threads, and several writes are in flight. Each thread makes one call at a time.
http: {enabled: false}
logger: {level: WARN}
metrics: {none: {}}

input:
  kafka: {broker: "${BROKER}", topic: "${TOPIC}", batch: 10}

pipeline:
  threads: ${CONCURRENCY}
  processors:
    - branch:
        # The fixed start of the request is one string, which is cheaper than an object to encode each time.
        request_map: |
          root = ${REQUEST_START} + ("Topic: Tesla\nComment: \"" + this.text + "\"\nStance toward Tesla (favor, against or none)?").format_json(no_indent: true).string() + "}]}"
        processors:
          - http:
              url: ${MODEL_URL}/chat/completions
              headers: {Content-Type: application/json}
              timeout: 60s
        result_map: |
          let top = this.choices.0.logprobs.content.0.top_logprobs
          root.stance = $top.index(0).token
          root.p_favor = 2.718281828.pow($top.index($top.find_by(t -> t.token == "favor")).logprob)
          root.p_against = 2.718281828.pow($top.index($top.find_by(t -> t.token == "against")).logprob)
          root.p_none = 2.718281828.pow($top.index($top.find_by(t -> t.token == "none")).logprob)

output:
  http_client:
    url: ${INSERT_URL}
    timeout: 60s
    max_in_flight: 4
    batching:
      # The input is acknowledged after the insert, so nothing but this bounds a batch.
      count: 5000
      period: 600ms
      processors:
        - archive: {format: lines}
