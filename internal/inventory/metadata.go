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
		options, err := inv.metadataOptions(ctx, ref)
		if err != nil {
			return false, unlessLasting(err)
		}
		source, fallback := imds.Decide(imds.Launch{Content: fleet.Launch{Metadata: options}}, r.AccountDefault(ctx))
		if source != imds.Off {
			return false, unlessLasting(fallback.Unreadable)
		}
	}
	return len(group.Templates) > 0, nil
}

func (inv *Inventory) metadataOptions(ctx context.Context, ref fleet.TemplateRef) (fleet.MetadataOptions, error) {
	if options, ok := inv.metadata[ref]; ok {
		return options, nil
	}
	launch, err := inv.cloud.TemplateVersion(ctx, ref)
	if err == nil && unchanging(ref) {
		remember(inv.metadata, ref, launch.Metadata)
	}
	return launch.Metadata, err
}

func unlessLasting(err error) error {
	if errors.Is(err, cloud.ErrDenied) || errors.Is(err, cloud.ErrGone) || errors.Is(err, cloud.ErrNotSaved) {
		return nil
	}
	return err
}
