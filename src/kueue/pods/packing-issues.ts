import type { Pod } from '../../k8s/pod';
import { capacityOf } from '../../nodes/bounds';
import { describeRejections, describeRoom, describeRule, rejectionsOf, tooSmallFor } from '../../nodes/explain';
import { type Fit, fitOf } from '../../nodes/fit';
import type { Packing } from '../../nodes/packing';
import type { RuledFit } from '../../nodes/rules';
import { MAX_LISTED_NODES, type NodeSupply } from '../../nodes/supply';
import { countOf, total } from '../../nodes/totals';
import type { Field } from '../../resource/field';
import { formatQuantity } from '../../resource/quantity';
import { groupBy } from '../../support/collections';
import { counted, quote } from '../../support/wording';
import { type Issue, remark } from '../issue';
import { levelNoun } from '../topology/misfit-messages';
import type { Check } from './outlook';
import type { Pending } from './scheduling';

/** Why the scheduler leaves pods pending. */

interface Context {
  readonly pending: readonly Pending[];
  readonly supply: NodeSupply;
  /** Whether these are all the nodes that there will be, and the pods are certain. */
  readonly isFixed: boolean;
}

const REMEDIES = {
  labels: 'Select labels that the nodes have, in the pod or its flavor, or supply the nodes that have these.',
  taints: "Tolerate the taint in the pod or in its flavor's tolerations, or take it off the nodes.",
  state: 'Uncordon the nodes, or add others.',
  ports: 'Use another host port, or none.',
  'other-pods': 'Loosen the rule, unless it counts on pods of other workloads, which are not taken into account.',
  resources: 'Lower the requests to what one node has free.',
} as const;

function ownerOf({ pod }: Fit, { pending }: Context): Pending | undefined {
  return pending.find((each) => each.pending.requests === pod.requests);
}

function subject(fit: Fit, context: Context): string {
  const flavors = ownerOf(fit, context)?.flavors.map(({ name }) => quote(name)) ?? [];
  return `pod set ${quote(fit.pod.name)}${flavors.length === 0 ? '' : ` on flavor ${flavors.join(' and ')}`}`;
}

function countField(fit: Fit, context: Context): Field {
  const owner = ownerOf(fit, context);
  return owner?.size.at ?? owner?.podSet.at ?? fit.pod.at;
}

/** Where the largest request for a resource is written. */
function requestField({ containers, initContainers, resources, at }: Pod, resource: string): Field {
  const [largest] = [...(resources ? [resources] : []), ...containers, ...initContainers].toSorted((a, b) =>
    Number((b.requests.get(resource) ?? 0n) - (a.requests.get(resource) ?? 0n)),
  );
  const written = ['requests', 'limits'].map((side) => largest?.at.at(side, resource)).find((field) => field?.exists);
  return written ?? largest?.at ?? at;
}

function noNodeIssue(fit: Fit, context: Context): Issue {
  const rejections = rejectionsOf(fit);
  const { filter = 'labels', at: find } = rejections[0]?.reason ?? {};
  const nodes = countOf(fit.nodes);
  const why = nodes === 0 ? 'no nodes were supplied' : describeRejections(rejections);
  const message = `${subject(fit, context)}: 0 of ${counted(nodes, 'node')} fit: ${why}`;
  const [small] = tooSmallFor(fit.tooSmall, fit.pod.requests).toSorted(
    (a, b) => Number(b.free > 0n) - Number(a.free > 0n),
  );
  const pod = ownerOf(fit, context)?.pod;
  const found = small && pod ? requestField(pod, small.resource) : find?.(fit.pod);
  const remedy =
    small === undefined
      ? REMEDIES[filter]
      : small.free > 0n
        ? `Request at most ${formatQuantity(small.resource, small.free)} ${small.resource} for each pod, or use larger nodes.`
        : `Use nodes that have ${small.resource}, or do not request it.`;
  const issue = remark('no-node-fits', found?.exists === true ? found : fit.pod.at, message, remedy);
  // Pods of other workloads may be what an affinity asks for, and other replicas may have another flavor.
  const isAlone = context.pending.filter(({ podSet }) => podSet === ownerOf(fit, context)?.podSet).length === 1;
  const isCertain =
    context.isFixed &&
    isAlone &&
    !context.supply.isAbridged &&
    (fit.pod.affinity.length === 0 || fitsNowhere(fit, context));
  return isCertain ? issue : { ...issue, severity: 'warning' };
}

function fitsNowhere({ pod, count }: Fit, { supply }: Context): boolean {
  return fitOf({ pod: { ...pod, affinity: [] }, count, nodes: supply.nodes }, [], supply).groups.length === 0;
}

/** The one batch that is short of room even alone, and why. */
function shortAlone(
  { fits }: Packing,
  { supply }: Context,
): { fit: RuledFit; at?: Field | undefined; why: string } | undefined {
  for (const fit of fits) {
    const { most, limit } = capacityOf(fit, fits, supply);
    if (most >= fit.count) continue;
    const reasons = limit === undefined ? describeRoom(fit) : describeRule(limit, fit);
    return { fit, at: limit?.at, why: [reasons, describeRejections(rejectionsOf(fit))].filter(Boolean).join('; ') };
  }
  return undefined;
}

function together({ fits }: Packing): string {
  const rule = fits.flatMap((fit) => fit.rules.map((each) => describeRule(each, fit)));
  if (rule.length > 0) return [...new Set(rule)].slice(0, 3).join('; ');
  return fits
    .slice(0, 3)
    .map((fit) => `of ${quote(fit.pod.name)} alone, ${describeRoom(fit)}`)
    .join('; ');
}

/** For packings of the same pod sets, of which the first serves as the example. */
function shortageIssue(packings: readonly Packing[], first: Packing, last: RuledFit, context: Context): Issue {
  const { wanted, least, most, isExact, fits } = first;
  const alone = shortAlone(first, context);
  const fit = alone?.fit ?? last;
  const names = [...new Set(fits.map(({ pod }) => pod.name))];
  const who = names.length === 1 ? subject(fit, context) : `pod sets ${names.map(quote).join(' and ')}`;
  const why = alone?.why ?? together(first);
  const at = alone?.at ?? (alone ? undefined : fit.rules[0]?.at) ?? countField(fit, context);
  if (most === wanted) {
    if (!isExact) {
      return remark(
        'pods-not-predicted',
        at,
        `${who}: all ${wanted} pods may fit, but the order of packing may decide, and there are too many orders to try`,
      );
    }
    return remark(
      'packing-order',
      at,
      `${who}: between ${least} and ${most} of the ${wanted} pods get a node, as the order of packing decides: ${why}`,
    );
  }
  const topology = ownerOf(fit, context)?.topologies[0];
  const leaf = fit.nodes[0] && topology?.tree.leafOf.get(fit.nodes[0]);
  const bound = least === most ? `${most}` : `at most ${most}`;
  if (topology === undefined || leaf === undefined) {
    const message = `${who}: only ${bound} of the ${wanted} pods get a node at once: ${why}`.replace(
      'only at most',
      'at most',
    );
    return remark(
      'too-few-nodes',
      at,
      message,
      `Run at most ${counted(most, 'pod')}, ${alone?.at ? 'loosen the rule' : 'make them smaller'}, or add nodes.`,
    );
  }
  const place =
    new Set(fits.map(({ nodes }) => nodes)).size === 1
      ? `${levelNoun(topology.levels.at(-1))} ${leaf.values.at(-1)}`
      : 'nodes';
  const message = `${who}: Kueue assigns ${counted(wanted, 'pod')} to ${place}, where the scheduler binds ${bound}: ${why}`;
  const details =
    packings.length > 1 ? [`the same holds in ${counted(packings.length - 1, 'more domain')}`] : undefined;
  const remedy = topology.tree.endsInNodes
    ? "Kueue goes only by requests, and by the selector, node affinity and tolerations of a group's workers: say it with those."
    : 'End the Topology with the level kubernetes.io/hostname, so that Kueue looks at each node.';
  return { ...remark('topology-ignores-rule', at, message, remedy), details };
}

/** Kueue gives up a node whose taint a pod does not tolerate, and may evict the Workload and admit it again. */
function mayBeEvicted(fit: Fit, context: Context): boolean {
  const isPinned = ownerOf(fit, context)?.topologies[0]?.tree.endsInNodes === true;
  return isPinned && fit.rejections.some(({ reason }) => reason.filter === 'taints');
}

function packingIssues(packings: readonly Packing[], context: Context): Issue[] {
  const [first] = packings;
  const last = first?.fits.at(-1);
  if (first === undefined || last === undefined) return [];
  const { supply } = context;
  const peers = first.fits.map(({ pod }) => pod);
  const homeless = first.fits
    .filter(({ groups }) => groups.length === 0)
    .map((fit) => (fit.nodes === supply.nodes ? fit : fitOf({ ...fit, nodes: supply.nodes }, peers, supply)))
    .filter(({ groups }) => groups.length === 0);
  return homeless.length > 0
    ? homeless.map((fit) => noNodeIssue(fit, context))
    : [shortageIssue(packings, first, last, context)];
}

export function packingCheck(packings: readonly Packing[], context: Context): Check {
  const short = packings
    .filter(({ least, wanted }) => least < wanted)
    .toSorted((a, b) => a.most - a.wanted - (b.most - b.wanted));
  const ruled = short.flatMap(({ fits }) => fits.flatMap(({ rules }) => rules))[0];
  if (context.supply.isAbridged && ruled !== undefined) {
    const message = `only ${MAX_LISTED_NODES} nodes of the NodeGroups have domains, and those are too few for this rule`;
    return { isOpen: true, issues: [remark('pods-not-predicted', ruled.at, message)] };
  }
  const byPodSets = groupBy(short, ({ fits }) => [...new Set(fits.map((fit) => subject(fit, context)))].join());
  const issues = [...byPodSets.values()].flatMap((alike) => packingIssues(alike, context));
  const isUnsettled = short.some(({ fits }) => fits.some((fit) => mayBeEvicted(fit, context)));
  const once = [...new Map(issues.map((issue) => [issue.message, issue])).values()];
  return { isOpen: true, atMost: isUnsettled ? undefined : total(packings, ({ most }) => most), issues: once };
}
