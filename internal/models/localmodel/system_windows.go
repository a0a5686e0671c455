package localmodel

import (
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// systemMemory leaves out what the firmware has set aside for a GPU, as the other systems do.
func systemMemory() int64 {
	// This is MEMORYSTATUSEX.
	var status struct {
		length, load uint32
		total        uint64
		_            [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	// If the call fails, the total stays zero, which means unknown.
	_, _, _ = query.Call(uintptr(unsafe.Pointer(&status)))
	return int64(status.total)
}

// systemGPUs reads the display adapters that have a driver from the registry.
func systemGPUs() []Vendor {
	const displays = `SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}`
	class, err := registry.OpenKey(registry.LOCAL_MACHINE, displays, registry.ENUMERATE_SUB_KEYS)
	if err != nil {
		return nil
	}
	defer class.Close()
	// A partial list is better than none.
	names, _ := class.ReadSubKeyNames(0)
	var vendors []Vendor
	for _, name := range names {
		if vendor := adapterVendor(class, name); vendor != "" {
			vendors = append(vendors, vendor)
		}
	}
	return vendors
}

// adapterVendor reads an id such as pci\ven_10de&dev_2684.
func adapterVendor(class registry.Key, name string) Vendor {
	adapter, err := registry.OpenKey(class, name, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer adapter.Close()
	// A key without this value is not an adapter.
	id, _, _ := adapter.GetStringValue("MatchingDeviceId")
	id, _, _ = strings.Cut(strings.ToLower(id), "&")
	return pciVendor(strings.TrimPrefix(id, `pci\ven_`))
}

// detached keeps a process from the signals of pith's console.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// tiedToParent does not end a process with its parent here. It only keeps Ctrl+C from the process.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

// FreeSpace returns how many bytes can be written in an existing folder.
func FreeSpace(dir string) (int64, error) {
	path, err := windows.UTF16PtrFromString(dir)
	if err != nil {
		return 0, err
	}
	var free uint64
	err = windows.GetDiskFreeSpaceEx(path, &free, nil, nil)
	return int64(free), err
}
