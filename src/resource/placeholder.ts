const PLACEHOLDER = /\$\{|\$\(|\{\{|\$[A-Za-z_]|^<[\w .-]+>$/;

/** Text that another tool fills in later: `${gpus}`, `$(QUEUE)`, `$QUEUE`, `{{ .pool }}` or `<your-queue>`. */
export function isPlaceholder(text: string): boolean {
  return PLACEHOLDER.test(text);
}
