import { type Data, entriesOf, mapping, type Node, scalar, sequence } from './node';
import { booleanValue, decimalText } from './scalars';

export function isList(data: Data | undefined): data is readonly Data[] {
  return Array.isArray(data);
}

/** Keys whose value is undefined are left out. */
export function fromData(data: Data): Node {
  if (typeof data === 'string') return scalar(data);
  if (typeof data === 'number') return scalar(String(data), 'number');
  if (typeof data === 'boolean') return scalar(String(data), 'boolean');
  if (data === null) return scalar('null', 'null');
  if (isList(data)) return sequence(data.map(fromData));
  const keys: string[] = [];
  const values: Node[] = [];
  for (const key of Object.keys(data)) {
    const value = data[key];
    if (value === undefined) continue;
    keys.push(key);
    values.push(fromData(value));
  }
  return mapping(keys, values);
}

/** Plain JavaScript values. Integers above 2^53 are rounded, so output text never comes from here. */
export function toData(node: Node): Data {
  if (node.kind === 'sequence') return node.items.map(toData);
  if (node.kind === 'mapping') return Object.fromEntries(entriesOf(node).map(([key, value]) => [key, toData(value)]));
  if (node.type === 'null') return null;
  if (node.type === 'boolean') return booleanValue(node.text) === true;
  return node.type === 'number' ? Number(decimalText(node.text)) : node.text;
}
