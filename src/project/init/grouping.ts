import { posix } from 'node:path';
import { KUEUE_GROUP } from '../../resource/known-types';
import { groupBy } from '../../support/collections';
import { identityOf } from '../identity';
import type { Candidate } from './candidate';

export const DEFAULT_CLUSTER = 'default';

/** Apps that can be deployed together. */
export interface Group {
  readonly name: string;
  readonly apps: readonly Candidate[];
  /** Apps of wider groups, whose queues these should see. */
  readonly context: readonly Candidate[];
}

/** Those that emit an object which another of them emits too. */
function alternativesAmong(candidates: readonly Candidate[]): Set<Candidate> {
  const emitted = candidates.flatMap((candidate) =>
    [...new Set(candidate.objects)].map((object) => ({ object, candidate })),
  );
  const shared = [...groupBy(emitted, ({ object }) => object).values()].filter((twins) => twins.length > 1);
  return new Set(shared.flat().map(({ candidate }) => candidate));
}

/** Each goes to the first set in which no other emits one of its objects. */
function setsWithoutClash(candidates: readonly Candidate[]): Candidate[][] {
  const sets: { apps: Candidate[]; objects: Set<string> }[] = [];
  for (const candidate of candidates) {
    const free = sets.find(({ objects }) => !candidate.objects.some((object) => objects.has(object)));
    const set = free ?? { apps: [], objects: new Set<string>() };
    if (free === undefined) sets.push(set);
    set.apps.push(candidate);
    for (const object of candidate.objects) set.objects.add(object);
  }
  return sets.map(({ apps }) => apps);
}

function variantOf({ entry }: Candidate): string {
  return posix.basename(entry.name ?? entry.path).replace(/\.(?:ya?ml|json)$/i, '');
}

/** Of `offered`, the apps with Kueue's objects that contradict neither the group nor each other. */
function contextFor(apps: readonly Candidate[], offered: readonly Candidate[]): Candidate[] {
  const taken = new Set(apps.flatMap(({ read }) => read.map(identityOf)));
  return offered.filter(({ entry, read }) => {
    // A context takes no values.
    if (entry.helm !== undefined) return false;
    const identities = read.map(identityOf);
    if (!read.some(({ group }) => group === KUEUE_GROUP) || identities.some((each) => taken.has(each))) return false;
    for (const each of identities) taken.add(each);
    return true;
  });
}

/**
 * Apps of one environment, such as `overlays/prod`, go together, and so do those of none. Where several emit one
 * object they are alternatives, and each goes with the apps whose folders have the same name as its own.
 */
export function groupCandidates(candidates: readonly Candidate[]): Group[] {
  const environments = new Set(candidates.flatMap(({ environment }) => environment ?? []));
  const [only = DEFAULT_CLUSTER] = environments;
  // An example's folder is no environment for the rest of the repository.
  const isSole = environments.size === 1 && !candidates.some(({ entry }) => `${entry.path}/`.startsWith(`${only}/`));
  const fallback = isSole ? only : DEFAULT_CLUSTER;
  const environmentOf = ({ environment }: Candidate): string => environment ?? fallback;
  const alternatives = new Set(
    [...groupBy(candidates, environmentOf).values()].flatMap((apps) => [...alternativesAmong(apps)]),
  );
  const byName = groupBy(candidates, (candidate) => {
    const [environment, variant] = [environmentOf(candidate), variantOf(candidate)];
    if (!alternatives.has(candidate) || variant === environment) return environment;
    return candidate.environment === undefined ? variant : `${environment}-${variant}`;
  });
  // An overlay that has no twin still belongs with the others of its name.
  const homeOf = (candidate: Candidate, name: string): string =>
    candidate.environment === undefined && byName.has(variantOf(candidate)) ? variantOf(candidate) : name;
  const homes = [...byName].flatMap(([name, apps]) => apps.map((app) => ({ app, home: homeOf(app, name) })));
  const shared = groupBy(
    homes.filter(({ app, home }) => home === environmentOf(app) && !alternatives.has(app)),
    ({ home }) => home,
  );
  return [...groupBy(homes, ({ home }) => home)].flatMap(([name, members]) =>
    setsWithoutClash(members.map(({ app }) => app)).map((apps, index) => {
      const wider = [...new Set([...apps.map(environmentOf), DEFAULT_CLUSTER])].flatMap(
        (each) => shared.get(each) ?? [],
      );
      return {
        name: index === 0 ? name : `${name}-${index + 1}`,
        apps,
        context: contextFor(
          apps,
          wider.map(({ app }) => app),
        ),
      };
    }),
  );
}
