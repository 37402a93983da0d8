import type { Resource } from './resource';

/** Two resources of one identity are one object in a cluster. */
export function identityOf({ type, namespace, name }: Pick<Resource, 'type' | 'namespace' | 'name'>): string {
  return `${type}/${namespace}/${name}`;
}
