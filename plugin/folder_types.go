package plugin

// The parameters and results of the methods for local folders.

// A FolderRef names one of the manifest's folders, for one company.
type FolderRef struct {
	CompanyID string `json:"companyId"`
	FolderKey string `json:"folderKey"`
}

// FolderConfigureParams say where a folder is.
type FolderConfigureParams struct {
	FolderRef
	Path                string   `json:"path"`
	Access              string   `json:"access,omitempty"` // read or readWrite
	RequiredDirectories []string `json:"requiredDirectories,omitempty"`
	RequiredFiles       []string `json:"requiredFiles,omitempty"`
}

// FolderListParams select entries.
type FolderListParams struct {
	FolderRef
	RelativePath string `json:"relativePath,omitempty"`
	Recursive    bool   `json:"recursive,omitempty"`
	MaxEntries   int    `json:"maxEntries,omitempty"`
}

// FolderFileParams name a file.
type FolderFileParams struct {
	FolderRef
	RelativePath string `json:"relativePath"`
}

// FolderWriteParams replace a file.
type FolderWriteParams struct {
	FolderRef
	RelativePath string `json:"relativePath"`
	Contents     string `json:"contents"`
}

// A FolderStatus says whether a folder is usable.
type FolderStatus struct {
	FolderKey           string              `json:"folderKey"`
	Configured          bool                `json:"configured"`
	Path                *string             `json:"path"`
	RealPath            *string             `json:"realPath"`
	Access              string              `json:"access"`
	Readable            bool                `json:"readable"`
	Writable            bool                `json:"writable"`
	RequiredDirectories List[string]        `json:"requiredDirectories"`
	RequiredFiles       List[string]        `json:"requiredFiles"`
	MissingDirectories  List[string]        `json:"missingDirectories"`
	MissingFiles        List[string]        `json:"missingFiles"`
	Healthy             bool                `json:"healthy"`
	Problems            List[FolderProblem] `json:"problems"`
	CheckedAt           string              `json:"checkedAt"`
}

// A FolderProblem is a reason why it is not.
type FolderProblem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Path    string `json:"path,omitempty"`
}

// A FolderListing is a folder's entries.
type FolderListing struct {
	FolderKey    string            `json:"folderKey"`
	RelativePath *string           `json:"relativePath"`
	Entries      List[FolderEntry] `json:"entries"`
	Truncated    bool              `json:"truncated"`
}

// A FolderEntry is one of them.
type FolderEntry struct {
	Path       string  `json:"path"`
	Name       string  `json:"name"`
	Kind       string  `json:"kind"` // file or directory
	Size       *int64  `json:"size"`
	ModifiedAt *string `json:"modifiedAt"`
}
