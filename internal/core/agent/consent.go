package agent

// AskUntilCurrent asks about a call again if a file has changed while the question was open, since a yes is for the diff that
// was shown. Ask returns nil for a yes, and is told whether an earlier one has lapsed. After each yes, foresee returns what
// the call would change now, and whether that still needs an answer. An error of either is returned.
func AskUntilCurrent(
	shown Preview,
	ask func(shown Preview, renewed bool) error,
	foresee func() (current Preview, needsAnswer bool, err error),
) error {
	for renewed := false; ; renewed = true {
		if err := ask(shown, renewed); err != nil {
			return err
		}
		current, needsAnswer, err := foresee()
		if err != nil || !needsAnswer || current.IsLike(shown) {
			return err
		}
		shown = current
	}
}
