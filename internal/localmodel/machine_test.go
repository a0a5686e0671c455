package localmodel

import "testing"

func FuzzDevices(f *testing.F) {
	f.Add("Available devices:\n  CUDA0: A (24000 MiB, 1 MiB free)\n  Vulkan0: B (99999999999999999999 MiB, 1 MiB free)\n")
	f.Fuzz(func(t *testing.T, devices string) {
		if m := machineWith(8<<30, devices); m.RAM != 8<<30 || m.GPU < 0 || m.room() <= 0 {
			t.Errorf("%q gives %+v", devices, m)
		}
	})
}
