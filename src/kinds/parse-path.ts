import type { Path, Step } from '../resource/path';

const STEP = /(?:^|\.)([\w-]+)|\[(\d{1,9})\]|\[([\w-]+)=([^\]]+)\]|\[([^\]*?'"\s]+)\]/gy;

/** The reverse of `formatPath`; `.` is the empty path. Undefined if the text is no path. */
export function parsePath(text: string): Path | undefined {
  if (text === '.') return [];
  const matches = [...text.matchAll(STEP)];
  if (matches.length === 0 || matches.map(([whole]) => whole).join('') !== text) return undefined;
  return matches.map(([, field, index, key, value = '', quoted = '']): Step => {
    if (index !== undefined) return Number(index);
    return key === undefined ? (field ?? quoted) : { key, value };
  });
}
