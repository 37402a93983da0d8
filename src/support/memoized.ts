import { interned } from './interned';

const MOST_ANSWERS = 4096;

/** A function that works out its answer for each text once, for as long as there are not thousands of them. */
export function memoized<Key extends string, Value>(answer: (key: Key) => Value): (key: Key) => Value {
  const answers = new Map<Key, Value>();
  return (key) => {
    const known = answers.get(key);
    if (known !== undefined || answers.has(key)) return known as Value;
    const kept = interned(key) as Key;
    const value = answer(kept);
    if (answers.size >= MOST_ANSWERS) answers.clear();
    answers.set(kept, value);
    return value;
  };
}
