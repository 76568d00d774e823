package round

// Sandbox says how a round's commands are confined.
type Sandbox struct {
	// Program is empty if they are not. Missing then says why, unless the owner wants it so.
	Program  string `json:"program,omitempty"`
	Missing  string `json:"missing,omitempty"`
	Required bool   `json:"required,omitempty"`
	// Mounting says who mounts overlays. It is empty where nobody can.
	Mounting string `json:"mounting,omitempty"`
	// Folder holds the run's temp folder, and what else its sandboxes are made of.
	Folder string `json:"folder,omitempty"`

	Hidden   []string `json:"hidden,omitempty"`
	Readable []string `json:"readable,omitempty"`
	Writable []string `json:"writable,omitempty"`
}
