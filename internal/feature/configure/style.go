package configure

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/internal/feature"
)

func chooseStyle(c *feature.Call) error {
	setup := c.Project().Claude
	picker := feature.Picker{
		Title: "Output style",
		Verb:  "choose",
		Items: []feature.Item{{Label: "default", Marked: setup.Style == ""}},
	}
	var names []string
	for _, style := range setup.AllStyles() {
		picker.Items = append(picker.Items, feature.Item{
			Label:  style.Name,
			Detail: style.Description,
			Marked: style.Name == setup.Style,
		})
		names = append(names, style.Name)
	}
	at := slices.IndexFunc(picker.Items, func(item feature.Item) bool { return strings.EqualFold(item.Label, c.Args) })
	if at < 0 {
		if c.Args != "" || !c.InTerminal() {
			return errors.New("name one of the styles: default, " + strings.Join(names, ", "))
		}
		pick, err := c.UI.Pick(c.Context(), picker)
		if err != nil {
			return err
		}
		at = pick.Index
	}
	if err := c.NeedIdle(); err != nil {
		return err
	}
	if err := errors.Join(c.SaveSetting(picker.Items[at].Label, "outputStyle"), c.Sessions.Reload(c.Context())); err != nil {
		return err
	}
	c.Showf("The style is %s. The server reads the conversation anew.", cmp.Or(c.Project().Claude.Style, "default"))
	return nil
}
