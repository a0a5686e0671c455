package feature

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith"
)

// MeansYes reports whether a typed answer is y or yes.
func MeansYes(typed string) bool {
	return strings.EqualFold(typed, "y") || strings.EqualFold(typed, "yes")
}

// MeansNo reports whether a typed answer is n or no.
func MeansNo(typed string) bool {
	return strings.EqualFold(typed, "n") || strings.EqualFold(typed, "no")
}

// TypedChoice returns the index of the choice that a typed answer names, or -1.
// A choice is named by its number or by its whole label. A yes names the first
// choice that allows once, and a no the first that refuses. The start of a label
// is not enough, since it may be the start of a sentence that means the opposite.
func TypedChoice(q pith.Question, typed string) int {
	typed = strings.TrimSpace(typed)
	if typed == "" {
		return -1
	}
	if n, err := strconv.Atoi(typed); err == nil && n >= 1 && n <= len(q.Choices) {
		return n - 1
	}
	if i := slices.Index(q.Choices, typed); i >= 0 {
		return i
	}
	if i := slices.IndexFunc(q.Choices, func(choice string) bool { return strings.EqualFold(choice, typed) }); i >= 0 {
		return i
	}
	switch {
	case MeansYes(typed):
		return firstMeaning(q, pith.ChoiceAllow, MeansYes)
	case MeansNo(typed):
		return firstMeaning(q, pith.ChoiceRefuse, MeansNo)
	}
	return -1
}

// firstMeaning returns the index of the first choice of a kind, or -1. The choices of
// a model or an extension have no kind, so one of those counts if it is the very word.
func firstMeaning(q pith.Question, kind pith.ChoiceKind, isWord func(string) bool) int {
	return slices.IndexFunc(q.Choices, func(choice string) bool {
		return q.Kinds[choice] == kind || q.Kinds[choice] == pith.ChoiceOption && isWord(choice)
	})
}

// OffersYes reports whether a question has a choice that gives consent.
func OffersYes(q pith.Question) bool {
	return slices.ContainsFunc(q.Choices, func(choice string) bool {
		return q.Kinds[choice] == pith.ChoiceAllow || q.Kinds[choice] == pith.ChoiceAllowAlways
	})
}

// WhatToType names the answers that [TypedChoice] takes, to complete a sentence.
func WhatToType(q pith.Question) string {
	numbers := fmt.Sprintf("a number from 1 to %d", len(q.Choices))
	if TypedChoice(q, "y") >= 0 && TypedChoice(q, "n") >= 0 {
		return "y, n or " + numbers
	}
	return numbers
}
