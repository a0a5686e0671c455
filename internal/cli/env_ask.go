package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/environment"
	"github.com/pith/pith/internal/environment/market"
	"github.com/pith/pith/internal/feature"
)

// fromAnswers asks for each part of the environment in turn.
func (c *creation) fromAnswers() (err error) {
	ask := func(title string) (answer string) {
		if err == nil {
			answer, err = c.ask(title)
		}
		return answer
	}
	c.setAgent(ask("Agent: " + strings.Join(environment.Adapted, ", ") + ", or any command [pith]"))
	c.d.Description, c.d.Model = ask("Description"), ask("Model [the agent's own]")
	for kind := range c.chosen {
		if err == nil {
			err = c.choose(kind)
		}
	}
	c.d.Rules, c.d.Prompt = words.Split(strings.ReplaceAll(ask("Files of rules, such as AGENTS.md"), ",", " ")), ask("Starter prompt")
	for err == nil {
		dir := ask("Workdir [where it is started]")
		if err != nil {
			break
		}
		fault := c.setWorkdir(dir)
		if fault == nil {
			break
		}
		c.ui.Show(fault.Error())
	}
	if err != nil {
		return err
	}
	c.ui.Show("\n" + feature.Columns(c.definition().Summary()) + "\n")
	return c.askToSave()
}

// askToSave asks until it gets a yes or a no, so that a slip does not cost all the answers before it.
// Enter saves, as it submits any form: the file is new, and nothing starts.
func (c *creation) askToSave() error {
	for {
		answer, err := c.ask("Save it? [Y/n]")
		switch {
		case err != nil:
			return err
		case answer == "" || feature.MeansYes(answer):
			return nil
		case feature.MeansNo(answer):
			return errors.New("you said no")
		}
		c.ui.Show("Answer y or n.")
	}
}

func (c *creation) showOffers(offers []market.Offer) {
	var rows [][2]string
	for i, offer := range offers {
		mark := ""
		if offer.Overrides {
			mark = " (user override)"
		} else if offer.Own {
			mark = " (yours)"
		}
		rows = append(rows, [2]string{fmt.Sprintf("%2d %s", i+1, offer.Name), fmt.Sprintf("%.110s%s", strings.Join(strings.Fields(offer.Description), " "), mark)})
	}
	c.ui.Show(feature.Columns(rows))
}

// numbered returns the offers that an answer such as "1,3" means, or says what is wrong with it.
func (c *creation) numbered(answer string, offers []market.Offer) (picked []market.Offer) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
		n, _ := strconv.Atoi(word) // what is no number is zero
		n = cmp.Or(n, slices.IndexFunc(offers, func(offer market.Offer) bool { return offer.Name == word })+1)
		if n < 1 || n > len(offers) {
			c.ui.Show(fmt.Sprintf("%q is none of the %d in the list.", word, len(offers)))
		} else {
			picked = append(picked, offers[n-1])
		}
	}
	return picked
}

// choose is the loop in which curated picks, searches and custom entries mix.
func (c *creation) choose(kind int) error {
	c.ui.Show("\n" + []string{"MCP servers", "Skills"}[kind])
	c.showOffers(c.curated(kind))
	for {
		var names []string
		for _, offer := range c.chosen[kind] {
			names = append(names, offer.Name)
		}
		c.ui.Show("Chosen: " + cmp.Or(strings.Join(names, ", "), "none"))
		answer, err := c.ask("Numbers, s to search online, c for a custom one, r to remove, l to list, d when done [d]")
		key, rest := words.Cut(answer)
		switch {
		case err != nil, key == "d", key == "":
			return err
		case key == "s":
			err = c.search(kind, rest)
		case key == "c":
			err = c.custom(kind, rest)
		case key == "r":
			err = c.remove(kind, rest)
		case key == "l":
			c.showOffers(c.curated(kind))
		default:
			for _, offer := range c.numbered(answer, c.curated(kind)) {
				c.add(kind, offer)
			}
		}
		if err != nil {
			return err
		}
	}
}

// orAsk returns what was typed after a key, or else asks for it.
func (c *creation) orAsk(typed, title string) (string, error) {
	if typed != "" {
		return typed, nil
	}
	return c.ask(title)
}

func (c *creation) search(kind int, typed string) error {
	query, err := c.orAsk(typed, "Search for")
	find := c.online.Servers
	if kind == skills {
		find = c.online.Skills
	}
	for cursor := ""; err == nil && query != ""; {
		page, failure := find(c.ctx, query, cursor)
		if failure != nil || page.Offers == nil && page.Next == "" {
			c.ui.Show("Nothing is found: " + cmp.Or(failure, errors.New("no name matches")).Error() + ".")
			return c.ctx.Err()
		}
		c.showOffers(page.Offers)
		var answer string
		answer, err = c.ask("Numbers" + map[bool]string{true: ", n for the next page,"}[page.Next != ""] + " or Enter to go back")
		if answer != "n" || page.Next == "" {
			for _, offer := range c.numbered(answer, page.Offers) {
				if c.add(kind, offer) && offer.Server != nil {
					c.ui.Show(offer.Name + " is: " + offer.Server.Target())
				}
			}
			break
		}
		cursor = page.Next
	}
	return err
}

func (c *creation) custom(kind int, typed string) error {
	text, err := c.orAsk(typed, []string{"NAME=COMMAND or NAME=URL; KEY=env:KEY before the command passes a variable", "OWNER/REPO/SKILL, or a folder"}[kind])
	if err != nil || text == "" {
		return err
	}
	if offer, fault := c.read(kind, text); fault != nil {
		c.ui.Show("It is not added: " + fault.Error() + ".")
	} else {
		c.add(kind, offer)
	}
	return nil
}

func (c *creation) remove(kind int, typed string) error {
	if typed == "" {
		c.showOffers(c.chosen[kind])
	}
	answer, err := c.orAsk(typed, "Remove which")
	for _, offer := range c.numbered(answer, c.chosen[kind]) {
		c.chosen[kind] = slices.DeleteFunc(c.chosen[kind], func(other market.Offer) bool { return other.Name == offer.Name })
	}
	return err
}
