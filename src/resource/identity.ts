import type { Resource } from './resource';

/** Two resources of one identity are one object in a cluster. */
export function identityOf({ type, namespace, name }: Resource): string {
  return `${type}/${namespace}/${name}`;
}
