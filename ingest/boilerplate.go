package ingest

import "strings"

// botPhrases are the signatures that Reddit's bots put under their comments.
var botPhrases = []string{"I am a bot, and this action was performed automatically", "^(I am a bot", "^(I'm a bot", "^I ^am ^a ^bot", "^I'm ^a ^bot"}

// IsRedditBoilerplate reports whether a comment is a bot's, or a moderator's
// official notice. distinguished is Reddit's field of that name.
func IsRedditBoilerplate(author, distinguished, text string) bool {
	if distinguished == "moderator" || strings.EqualFold(author, "AutoModerator") || strings.HasSuffix(author, "-ModTeam") {
		return true
	}
	for _, phrase := range botPhrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
