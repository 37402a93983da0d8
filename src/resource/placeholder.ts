const PLACEHOLDER = /\$\{|\$\(|\{\{|\$[A-Za-z_]|__[A-Z][A-Z\d_]*__|^<[\w .-]+>$/;

/** Text that another tool fills in later: `${gpus}`, `$(QUEUE)`, `$QUEUE`, `{{ .pool }}`, `__NAME__` or `<your-queue>`. */
export function isPlaceholder(text: string): boolean {
  return PLACEHOLDER.test(text);
}
