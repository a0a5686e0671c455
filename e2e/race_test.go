package e2e

import (
	"fmt"
	"os"
	"path/filepath"
)

// raceReportsVariable names the folder for the race detector's reports. It is set only if pith was built with the detector.
const raceReportsVariable = "PITH_TEST_RACE_REPORTS"

// wantsRaceDetector reports whether the tests are to build pith with -race.
func wantsRaceDetector() bool { return os.Getenv("PITH_TEST_RACE") == "1" }

// collectRaceReports makes the folder in which every pith of this run leaves its reports.
func collectRaceReports(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	// Some tests run pith as another user.
	if err := os.Chmod(dir, 0o777); err != nil {
		return err
	}
	return os.Setenv(raceReportsVariable, dir)
}

// raceEnv returns the variables that a cleared environment needs under the race detector.
// The detector writes a report when it sees the race, so one from a pith that is killed later counts too.
func raceEnv() []string {
	dir := os.Getenv(raceReportsVariable)
	if dir == "" {
		return nil
	}
	// By default the detector delays each exit by a second.
	return []string{fmt.Sprintf("GORACE=log_path='%s' atexit_sleep_ms=0", filepath.Join(dir, "pith"))}
}

// checkRaceReports returns an error that quotes the reports, if there are any.
func checkRaceReports(dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil || len(files) == 0 {
		return err
	}
	var reports []byte
	for _, file := range files {
		report, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return err
		}
		reports = append(reports, report...)
	}
	return fmt.Errorf("the race detector has reports from %d of pith's processes:\n%s", len(files), reports)
}
