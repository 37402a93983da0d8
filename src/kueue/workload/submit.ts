import { isPlaceholderError } from '../../resource/field';
import { versionIssues } from '../installation/version';
import { issuesOf, refuses } from '../issue';
import { withoutQueue } from '../scheduler/assignment';
import type { Stage } from '../stage';
import { findDemands } from './demand';
import { gateIssues, prebuiltIssues, priorityIssues } from './references';
import { findRefusals } from './webhook';

/** Kueue's webhook takes the job or refuses it, and its job controller makes the Workload. */
export const submit: Stage = ({ workload, membership, errors: earlier }, { cluster, amend }) => {
  const { kind, root, resource } = workload;
  const { value, errors } = root.read(() => {
    const dependency = kind.dependency?.(root);
    const unresolved = dependency && cluster.resolve(dependency.type, dependency, resource.namespace).issue;
    const written = unresolved === undefined ? findDemands(workload, cluster, membership) : [];
    const demands = amend === undefined ? written : written.map(amend);
    const refusals = unresolved === undefined ? findRefusals(workload, membership, cluster) : [];
    return { unresolved, demands, refusals, priority: priorityIssues(workload, membership, demands, cluster) };
  });
  const { unresolved, demands, refusals, priority } = value;
  const allErrors = earlier.concat(errors);
  const unknowable = cluster.configuration.doubts.concat(
    prebuiltIssues(membership),
    unresolved ?? [],
    issuesOf(allErrors),
    cluster.limitRangesOf(resource.namespace)?.issues ?? [],
  );
  const readable = unknowable.length === 0;
  const issues = readable ? refusals : unknowable;
  const isLast = cluster.configuration.doubts.length > 0 || (readable && refuses(refusals));
  return {
    value: { readable, podSets: allErrors.some(isPlaceholderError) ? [] : demands.map(withoutQueue) },
    issues: isLast
      ? issues
      : [
          ...issues,
          ...priority,
          ...gateIssues(membership, cluster),
          ...demands.flatMap(({ claims }) => claims.issues),
          ...cluster.installation.issues,
          ...versionIssues(cluster.installation.version, membership.at),
        ],
    errors,
    isLast,
  };
};
