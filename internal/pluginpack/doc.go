// Package pluginpack makes a self-contained copy of a plugin's package, from a
// folder, a tarball or an npm registry.
//
// A package is untrusted. None of its code runs here, and no link in the copy leads
// out of it. Whatever the copy has from beyond a folder is reported.
//
// # What is copied
//
//	source                       berth takes
//	---------------------------  -----------------------------------------------------------------------
//	a folder                     all of it but .git
//	a tarball, plain or gzipped  its one top folder, or else its root
//	npm:NAME[@VERSION]           the tarball of npm pack, which it unpacks itself, so that a .gitignore
//	                             keeps its name
//
// A link that stays in the package is kept, and one that leads nowhere is dropped. One that leads
// out is refused, except under a folder's `node_modules`. There, a link to an npm package (from
// `npm link`, pnpm or a workspace) brings a copy of that package and its dependencies, and any
// other is dropped. Dependencies, and the SDK, that Node.js would find in a parent folder's
// `node_modules` are copied too. The question names each folder that something was taken from.
//
// npm then installs the dependencies and peer dependencies that are still missing, except React,
// which the console supplies. They must come from a registry, and no script runs. npm has your
// command's environment and your user's and global npm config. It reads no project's `.npmrc`, nor
// the package's.
package pluginpack
