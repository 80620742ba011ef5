package inventory

import (
	"context"
	"errors"

	"nodemeta/shared/cloud"
	"nodemeta/shared/fleet"
	"nodemeta/shared/imds"
)

// MetadataTagsOff reports whether instance metadata tags are certainly off for all that a group launches.
// A setting that we may not see is not off. A fault that may pass is an error, so that the answer does not flap.
func (inv *Inventory) MetadataTagsOff(ctx context.Context, r *Reading, group fleet.Group) (bool, error) {
	for _, ref := range group.Templates {
		machine, err := inv.template(ctx, ref)
		if err != nil {
			return false, unlessLasting(err)
		}
		source, fallback := imds.Decide(imds.Launch{Content: machine.Launch}, r.AccountDefault(ctx))
		if source != imds.Off {
			return false, unlessLasting(fallback.Unreadable)
		}
	}
	return len(group.Templates) > 0, nil
}

func unlessLasting(err error) error {
	if errors.Is(err, cloud.ErrDenied) || errors.Is(err, cloud.ErrGone) || errors.Is(err, cloud.ErrNotSaved) {
		return nil
	}
	return err
}
