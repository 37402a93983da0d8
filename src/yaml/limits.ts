export const MAX_INPUT_BYTES = 128 * 1024 * 1024;
export const MAX_DEPTH = 256;
/** How many values the aliases of one document may stand for. A long string counts as several. */
export const MAX_ALIAS_EXPANSION = 1_000_000;
