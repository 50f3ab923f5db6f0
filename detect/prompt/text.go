package prompt

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stancestream/stancestream/detect/llm"
)

const (
	// An estimate counts in thirds of a token, and errs on the long side, because
	// Ollama cuts an overlong prompt without saying so.
	thirds           = 3
	tokensPerMessage = 6
	ellipsis         = " … "
)

// controlString matches the special tokens of the common chat templates, and Qwen's switches.
var controlString = regexp.MustCompile(`<[|｜/\w▁]\S{0,40}?>|<[|｜]|\[/?[A-Z_]{4,20}\]|/(?:no_)?think\b`)

var defuse = strings.NewReplacer("<", "‹", ">", "›", "[", "(", "]", ")", "/", "∕")

// Clean makes text one line that is safe between double quotes in a prompt.
// Markdown quotations become [quoted: ...], so that they are not taken for the author's view.
func Clean(text string) string {
	if text = strings.TrimSpace(text); strings.Contains(text, ">") {
		text = markQuotations(text)
	}
	var line strings.Builder
	line.Grow(len(text))
	spaced := false
	for _, r := range strings.ToValidUTF8(text, "\ufffd") {
		if r <= ' ' || r > '~' && (unicode.IsSpace(r) || unicode.IsControl(r)) {
			spaced = line.Len() > 0
			continue
		}
		if spaced {
			line.WriteByte(' ')
		}
		if spaced = false; r == '"' || r == '“' || r == '”' {
			r = '\''
		}
		line.WriteRune(r)
	}
	if text = line.String(); mayHoldControlString(text) {
		text = controlString.ReplaceAllStringFunc(text, defuse.Replace)
	}
	return text
}

func mayHoldControlString(text string) bool {
	return strings.Contains(text, "<") || strings.Contains(text, "[") || strings.Contains(text, "/think") || strings.Contains(text, "/no_think")
}

func markQuotations(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		// A lone line has lost its breaks, so where its quotation ends is unknown.
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(line), ">"); ok && len(lines) > 1 && !strings.HasPrefix(quoted, "!") {
			if lines[i] = strings.TrimLeft(quoted, "> "); lines[i] != "" {
				lines[i] = "[quoted: " + lines[i] + "]"
			}
		}
	}
	return strings.Join(lines, " ")
}

// cost is in thirds of a token. Letters merge into words; digits, signs and
// the bytes of other scripts may each be a token.
func cost(r rune) int {
	switch {
	case r >= utf8.RuneSelf:
		return thirds * max(utf8.RuneLen(r)-1, 1)
	case r == ' ' || 'a' <= r|0x20 && r|0x20 <= 'z':
		return 1
	}
	return thirds
}

func textCost(text string) (total int) {
	for _, r := range text {
		total += cost(r)
	}
	return total
}

func estimateTokens(messages []llm.Message) (total int) {
	for _, message := range messages {
		total += tokensPerMessage + textCost(message.Content)/thirds
	}
	return total
}

// Clip shortens text to about the given number of tokens. It keeps the start
// and the end, where people say what they think.
func Clip(text string, tokens int) string {
	allowance := tokens * thirds
	// No byte costs more than a token.
	if len(text) <= tokens || textCost(text) <= allowance {
		return text
	}
	head, tail := 0, len(text)
	for spent := 0; spent < allowance*2/3; {
		r, size := utf8.DecodeRuneInString(text[head:])
		head, spent = head+size, spent+cost(r)
	}
	for spent := 0; spent < allowance/3 && tail > head; {
		r, size := utf8.DecodeLastRuneInString(text[:tail])
		tail, spent = tail-size, spent+cost(r)
	}
	return text[:head] + ellipsis + text[tail:]
}
