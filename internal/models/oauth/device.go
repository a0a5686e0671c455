package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/pith/pith/internal/config"
)

const (
	pending  = "authorization_pending"
	slowDown = "slow_down"
	// pollStep is RFC 8628's default interval, and what slowDown adds to it.
	pollStep = 5 * time.Second
	// signInTimeout is how long the user has, unless the server says.
	signInTimeout = 15 * time.Minute
)

var errTooLate = errors.New("the sign-in was not finished in time; start it again")

func (c Client) signInByDevice(ctx context.Context, ui UI) (config.Token, error) {
	fields := url.Values{}
	if c.Scope != "" {
		fields.Set("scope", c.Scope)
	}
	device, err := c.post(ctx, c.DevicePath, fields)
	if err != nil {
		return config.Token{}, err
	}
	// The page goes to a program that opens anything, so it must be a web page.
	page, err := url.Parse(cmp.Or(device.CompletePage, device.Page))
	isWebPage := err == nil && (page.Scheme == "https" || page.Scheme == "http")
	if !isWebPage || device.DeviceCode == "" || device.UserCode == "" {
		return config.Token{}, fmt.Errorf("%s answered without a code and a web page to enter it on", c.Account)
	}
	ui.Visit(page.String(), device.UserCode)

	expired := time.After(cmp.Or(seconds(device.ExpiresIn), signInTimeout))
	interval := cmp.Or(seconds(max(device.Interval, 0)), pollStep)
	for {
		select {
		case <-ctx.Done():
			return config.Token{}, ctx.Err()
		case <-expired:
			return config.Token{}, errTooLate
		case <-time.After(interval):
		}
		token, err := c.grant(ctx, url.Values{
			"grant_type":  {"urn:ietf:params:oauth:grant-type:device_code"},
			"device_code": {device.DeviceCode},
		})
		refusal, _ := errors.AsType[refusalError](err)
		switch {
		case refusal.code == slowDown, IsTransient(err):
			interval += pollStep
		case refusal.code == "expired_token":
			return config.Token{}, errTooLate
		case refusal.code != pending:
			return token, err
		}
	}
}
