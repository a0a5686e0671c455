package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/environment/market"
	"github.com/pith/pith/internal/feature"
)

// fromAnswers asks for each part of the environment in turn.
func (c *envDraft) fromAnswers() error {
	agent, err := c.ask("Agent: " + strings.Join(envfile.Adapted, ", ") + ", or any command [pith]")
	if err != nil {
		return err
	}
	c.setAgent(agent)
	c.settings.Description, err = c.ask("Description")
	if err != nil {
		return err
	}
	c.settings.Model, err = c.ask("Model [the agent's own]")
	if err != nil {
		return err
	}
	if err := c.choose(serverOffer); err != nil {
		return err
	}
	if err := c.choose(skillOffer); err != nil {
		return err
	}
	rules, err := c.ask("Files of rules, such as AGENTS.md")
	if err != nil {
		return err
	}
	c.settings.Rules = words.Split(strings.ReplaceAll(rules, ",", " "))
	c.settings.Prompt, err = c.ask("Starter prompt")
	if err != nil {
		return err
	}
	if err := c.askWorkdir(); err != nil {
		return err
	}
	c.ui.Show("\n" + feature.Columns(c.definition().Summary()) + "\n")
	return c.askToSave()
}

// askWorkdir asks until the answer is empty, or names a folder.
func (c *envDraft) askWorkdir() error {
	for {
		dir, err := c.ask("Workdir [where it is started]")
		if err != nil {
			return err
		}
		fault := c.setWorkdir(dir)
		if fault == nil {
			return nil
		}
		c.ui.Show(fault.Error())
	}
}

// askToSave asks until it gets a yes or a no, so that a slip does not cost all the answers before it.
// Enter saves, as it submits any form: the file is new, and nothing starts.
func (c *envDraft) askToSave() error {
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

func (c *envDraft) showOffers(offers []market.Offer) {
	var rows [][2]string
	for i, offer := range offers {
		mark := ""
		if offer.Overrides {
			mark = " (user override)"
		} else if offer.Own {
			mark = " (yours)"
		}
		description := strings.Join(strings.Fields(offer.Description), " ")
		rows = append(rows, [2]string{fmt.Sprintf("%2d %s", i+1, offer.Name), fmt.Sprintf("%.110s%s", description, mark)})
	}
	c.ui.Show(feature.Columns(rows))
}

// pickOffers returns the offers that an answer such as "1,3" names. It tells the user of the words that name none.
func (c *envDraft) pickOffers(answer string, offers []market.Offer) (picked []market.Offer) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
		n, _ := strconv.Atoi(word) // A word that is not a number gives zero.
		n = cmp.Or(n, slices.IndexFunc(offers, func(offer market.Offer) bool { return offer.Name == word })+1)
		if n < 1 || n > len(offers) {
			c.ui.Show(fmt.Sprintf("%q is none of the %d in the list.", word, len(offers)))
		} else {
			picked = append(picked, offers[n-1])
		}
	}
	return picked
}

// choose lets the user add offers of one kind, from the curated list, from a search or of their own, until they are
// done.
func (c *envDraft) choose(kind offerKind) error {
	c.ui.Show("\n" + kind.title())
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
			err = c.addCustom(kind, rest)
		case key == "r":
			err = c.remove(kind, rest)
		case key == "l":
			c.showOffers(c.curated(kind))
		default:
			for _, offer := range c.pickOffers(answer, c.curated(kind)) {
				c.add(kind, offer)
			}
		}
		if err != nil {
			return err
		}
	}
}

// typedOrAsk returns the text that was typed after a command's letter, or else asks for it.
func (c *envDraft) typedOrAsk(typed, title string) (string, error) {
	if typed != "" {
		return typed, nil
	}
	return c.ask(title)
}

// search shows the results of an online search page by page, and adds those that the user picks.
func (c *envDraft) search(kind offerKind, typed string) error {
	query, err := c.typedOrAsk(typed, "Search for")
	if err != nil || query == "" {
		return err
	}
	find := c.online.Servers
	if kind == skillOffer {
		find = c.online.Skills
	}
	cursor := ""
	for {
		page, failure := find(c.ctx, query, cursor)
		if failure == nil && page.Offers == nil && page.Next == "" {
			failure = errors.New("no name matches")
		}
		if failure != nil {
			c.ui.Show("Nothing is found: " + failure.Error() + ".")
			return c.ctx.Err()
		}
		c.showOffers(page.Offers)
		question := "Numbers or Enter to go back"
		if page.Next != "" {
			question = "Numbers, n for the next page, or Enter to go back"
		}
		answer, err := c.ask(question)
		if err != nil {
			return err
		}
		if answer != "n" || page.Next == "" {
			c.addFound(kind, c.pickOffers(answer, page.Offers))
			return nil
		}
		cursor = page.Next
	}
}

// addFound adds offers from a search, and shows what each server would run or connect to.
func (c *envDraft) addFound(kind offerKind, offers []market.Offer) {
	for _, offer := range offers {
		if c.add(kind, offer) && offer.Server != nil {
			c.ui.Show(offer.Name + " is: " + offer.Server.Target())
		}
	}
}

func (c *envDraft) addCustom(kind offerKind, typed string) error {
	question := "NAME=COMMAND or NAME=URL; KEY=env:KEY before the command passes a variable"
	if kind == skillOffer {
		question = "OWNER/REPO/SKILL, or a folder"
	}
	text, err := c.typedOrAsk(typed, question)
	if err != nil || text == "" {
		return err
	}
	if offer, fault := c.parseOffer(kind, text); fault != nil {
		c.ui.Show("It is not added: " + fault.Error() + ".")
	} else {
		c.add(kind, offer)
	}
	return nil
}

func (c *envDraft) remove(kind offerKind, typed string) error {
	if typed == "" {
		c.showOffers(c.chosen[kind])
	}
	answer, err := c.typedOrAsk(typed, "Remove which")
	for _, offer := range c.pickOffers(answer, c.chosen[kind]) {
		c.chosen[kind] = slices.DeleteFunc(c.chosen[kind], func(other market.Offer) bool { return other.Name == offer.Name })
	}
	return err
}
