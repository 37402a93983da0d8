// Helm's path to this folder is a symbolic link, from which `..` would lead into Helm's own data.
// Node resolves the link before it looks for the program.
require('../../dist/krm-propagate.cjs');
