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

var (
	defuse       = strings.NewReplacer("<", "‹", ">", "›", "[", "(", "]", ")", "/", "∕")
	singleQuotes = strings.NewReplacer(`"`, "'", "“", "'", "”", "'")
)

// Clean makes text one line that is safe between double quotes in a prompt.
// Markdown quotations become [quoted: ...], so that they are not taken for the author's view.
func Clean(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		// A lone line has lost its breaks, so where its quotation ends is unknown.
		if quoted, ok := strings.CutPrefix(strings.TrimSpace(line), ">"); ok && len(lines) > 1 && !strings.HasPrefix(quoted, "!") {
			if lines[i] = strings.TrimLeft(quoted, "> "); lines[i] != "" {
				lines[i] = "[quoted: " + lines[i] + "]"
			}
		}
	}
	words := strings.FieldsFunc(strings.Join(lines, " "), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	text = singleQuotes.Replace(strings.ToValidUTF8(strings.Join(words, " "), "\ufffd"))
	if strings.ContainsAny(text, "<[/") {
		text = controlString.ReplaceAllStringFunc(text, defuse.Replace)
	}
	return text
}

// cost is in thirds of a token. Letters merge into words; digits, signs and
// the bytes of other scripts may each be a token.
func cost(r rune) int {
	switch {
	case r >= utf8.RuneSelf:
		return thirds * max(utf8.RuneLen(r)-1, 1)
	case r == ' ' || unicode.IsLetter(r):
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

// Tokens estimates the length of a prompt.
func Tokens(messages []llm.Message) (total int) {
	for _, message := range messages {
		total += tokensPerMessage + textCost(message.Content)/thirds
	}
	return total
}

// Clip shortens text to about the given number of tokens. It keeps the start
// and the end, where people say what they think.
func Clip(text string, tokens int) string {
	allowance := tokens * thirds
	if textCost(text) <= allowance {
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
