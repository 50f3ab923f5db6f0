package redditjson

import (
	"slices"
	"strings"
)

// botPhrases are the signatures that Reddit's bots put under their comments.
var botPhrases = []string{"I am a bot, and this action was performed automatically", "^(I am a bot", "^(I'm a bot", "^I ^am ^a ^bot", "^I'm ^a ^bot"}

// IsBoilerplate reports whether a comment is a bot's, or a moderator's
// official notice. distinguished is Reddit's field of that name.
func IsBoilerplate(author, distinguished, text string) bool {
	return distinguished == "moderator" || strings.EqualFold(author, "AutoModerator") || strings.HasSuffix(author, "-ModTeam") ||
		slices.ContainsFunc(botPhrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
