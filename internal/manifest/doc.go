// Package manifest finds, reads and validates a plugin's manifest. It runs nothing.
//
// What it accepts has every capability that its declarations demand, no key twice, and
// no path that leaves its package. An error names each field that is wrong.
//
// # Where it is
//
// The manifest is the file that `paperclipPlugin.manifest` in package.json names, or else the first
// of dist/manifest.js, manifest.js and manifest.json. Its fields are those of plugin.Manifest.
//
// A JavaScript manifest runs once, at install, in a sandbox with only its package and no network.
// That holds with `--trusted` too, so a machine with no sandboxes needs the manifest as JSON. A
// worker that ends in `.js`, `.mjs` or `.cjs` is run by Node.js. Any other may be any executable.
//
// # What is checked
//
// berth checks that:
//
//   - each declaration is well formed, has the capability that it needs, and repeats no key;
//   - schedules and JSON Schemas can be used;
//   - paths stay in the package, and the worker, the UI's `index.js` and the migrations' folder are
//     there;
//   - a driver has no unknown field. Elsewhere those are dropped;
//   - `minimumHostVersion` is at most 2026.916.1, the release of Paperclip whose protocol berth
//     speaks.
package manifest
