package catalog

// RereadCredentials puts to use what another process has stored in auth.json, and reads no other configuration anew.
// Open clients get their new keys. It returns the providers that are now reached in another way, and so have new entries.
func (c *Catalog) RereadCredentials() (changed []string, err error) {
	if err := c.User.RereadCredentials(); err != nil {
		return nil, err
	}
	for _, before := range c.Accounts() {
		if !before.Stored || before.Origin == keyFlag {
			continue
		}
		if err := before.reloadKey(); err != nil {
			return changed, err
		}
		after, err := c.Account(before.ID)
		if err != nil {
			return changed, err
		}
		if after.Origin != before.Origin || after.SignedIn != before.SignedIn {
			changed = append(changed, before.ID)
		}
	}
	return changed, nil
}
