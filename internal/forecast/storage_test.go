package forecast

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

func TestStorageIsNeverMoreThanTheKubeletLeaves(t *testing.T) {
	for gib := range 17000 {
		text, ok := allocatableStorage(gib)
		most := int64(gib)<<30*9/10 - 1<<30
		if quantity := resource.MustParse(
			text,
		); ok != (gib > 1) ||
			ok && (quantity.Value() > most || quantity.Value() < most*85/100) {
			t.Fatalf("%d GiB gives %s, %v", gib, text, ok)
		}
	}
}
