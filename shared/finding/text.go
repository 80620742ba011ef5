package finding

import (
	"fmt"
	"strconv"
	"strings"
)

// Quote lists users' text for a message, each item in quotes.
func Quote(items ...string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return strings.Join(quoted, ", ")
}

// QuoteSome is Quote for the first few items, and counts the rest.
func QuoteSome(items []string, most int) string {
	if len(items) <= most {
		return Quote(items...)
	}
	return fmt.Sprintf("%s and %d more", Quote(items[:most]...), len(items)-most)
}

// Shell makes users' text one word of a POSIX shell command.
func Shell(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=@,+"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Plain shows users' text as it is when that is safe on a terminal, and quoted otherwise.
func Plain(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// Count is "1 group" or "2 groups".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Totals is "1 error, 2 warnings". Muted findings are counted apart, under the given word.
func Totals(findings []Finding, mutedWord string) string {
	var errors, warnings, muted int
	for _, f := range findings {
		switch {
		case f.Muted:
			muted++
		case f.Severity == Error:
			errors++
		default:
			warnings++
		}
	}
	totals := Count(errors, "error") + ", " + Count(warnings, "warning")
	if muted > 0 {
		totals += fmt.Sprintf(", %d %s", muted, mutedWord)
	}
	return totals
}
