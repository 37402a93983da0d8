/** A user's value, as messages show it. */
export function quote(text: string): string {
  return `"${text.length > 100 ? `${text.slice(0, 97)}...` : text}"`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
