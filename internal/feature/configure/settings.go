package configure

import (
	"fmt"
	"strings"

	"github.com/pith/pith/internal/feature"
)

// editSettings moves the chosen setting on to its next value, until the user closes the list.
func editSettings(c *feature.Call) error {
	terminal, ok := c.UI.(feature.Terminal)
	if !ok {
		return feature.ErrNeedsTerminal
	}
	themes := terminal.Themes()
	picker := feature.Picker{Title: "Settings", Verb: "change"}
	for {
		rows := c.User.SettingRows(c.Settings(), themes)
		picker.Items = nil
		for _, row := range rows {
			picker.Items = append(picker.Items, feature.Item{Label: fmt.Sprintf("%-19s  %v", row.Key, row.Value), Detail: row.Meaning})
		}
		pick, err := c.UI.Pick(c.Context(), picker)
		if err != nil {
			return err
		}
		picker.Start = pick.Index
		picker.Query = pick.Query
		row := rows[pick.Index]
		if err := c.SaveSetting(row.Next(), strings.Split(row.Key, ".")...); err != nil {
			return err
		}
		if c.User.SettingRows(c.Settings(), themes)[pick.Index].Value != row.Next() {
			c.Showf("%s is saved, but this project's .pi/settings.json overrides it.", row.Key)
		}
	}
}
