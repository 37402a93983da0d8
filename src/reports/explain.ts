import type { Selection } from '../config/config';
import type { Edit } from '../engine/edit';
import { fails, type Reported } from '../engine/report';
import { BUILT_IN_KINDS } from '../kinds/table';
import { readWorkload } from '../kinds/workload';
import { type Admission, Kueue } from '../kueue/admission';
import type { ResourceSet } from '../manifests/resource-set';
import { Inventory } from '../resource/inventory';
import { nodeAt } from '../resource/path';
import { describeResource, type Resource } from '../resource/resource';
import { processResources } from '../run/run';
import type { FindingType } from '../support/finding-type';
import { InputError } from '../support/input-error';
import { didYouMean } from '../support/nearest';
import { quote } from '../support/wording';
import { fromData } from '../yaml/data';
import { childrenOf, sameData } from '../yaml/node';
import { editLine, placeText, podSetLines, queueLines } from './explanation';
import { type Paint, safe } from './terminal';
import { formatFinding, VERDICT_STYLES } from './text';

export function explainFinding({ code, severity, about, remedy }: FindingType, paint: Paint): string {
  return `${paint('bold', code)} (${severity})\n\n${about}\n\nfix: ${remedy}\n`;
}

/** `KIND/NAME` or `KIND/NAMESPACE/NAME`, the kind in any case. */
function findTargets(target: string, resources: readonly Resource[]): Resource[] {
  const workloads = resources.filter(
    (resource) => !resource.isContext && BUILT_IN_KINDS.get(resource.type) !== undefined,
  );
  const [kind = '', ...rest] = target.split('/');
  const found = workloads.filter(
    (each) =>
      each.kind.toLowerCase() === kind.toLowerCase() &&
      [each.name, `${each.namespace}/${each.name}`].includes(rest.join('/')),
  );
  if (found.length > 0) return found;
  throw new InputError(
    `there is no workload ${quote(target)} in the input${didYouMean(
      target,
      workloads.map((each) => `${each.kind}/${each.name}`),
    )}`,
  );
}

function predictor(resources: readonly Resource[], complete: boolean): (target: Resource) => Admission | undefined {
  const inventory = new Inventory(resources);
  const kueue = new Kueue(inventory, { complete });
  return ({ origin }) => {
    const resource = resources.find((each) => each.origin === origin);
    const workload = resource && readWorkload(resource, kueue.cluster);
    return workload && kueue.admit(workload);
  };
}

/** An edit that an earlier in-place render has made already is made again, and changes nothing. */
function isInPlace({ op, at, value }: Edit, { root }: Resource): boolean {
  const existing = nodeAt(root, at.path);
  if (existing === undefined) return false;
  return (op === 'set' ? [existing] : childrenOf(existing)).some((node) => sameData(node, fromData(value)));
}

function describe(
  now: Admission,
  rendered: Admission,
  edits: readonly Edit[],
  findings: readonly Reported[],
  paint: Paint,
): string {
  const section = (title: string, lines: readonly string[]): string =>
    `${paint('bold', safe(title))}\n${lines.map((line) => `  ${safe(line)}\n`).join('')}`;
  const verdict = ({ verdict: name }: Admission): string => paint(VERDICT_STYLES[name], name);
  const { root, resource } = now.workload;
  const changes = now.verdict !== rendered.verdict;
  // A workload that only rendering puts in a queue has nothing to show before that.
  const shown = now.membership === undefined ? rendered : now;
  const when = shown === now || shown.membership === undefined ? '' : ', after render';
  return [
    `${paint('bold', safe(describeResource(resource)))}${safe(placeText(root))}: ${verdict(now)}${changes ? ` as it is, and ${verdict(rendered)} after render` : ''}\n`,
    section(`Queue${when}`, queueLines(shown)),
    ...shown.podSets.map((podSet) =>
      section(`Pod set "${podSet.demand.podSet.name}"${when}`, podSetLines(shown, podSet)),
    ),
    section('Edits that render would make', edits.length === 0 ? ['none'] : edits.map(editLine)),
    ...findings.map((each) => formatFinding(each, paint)),
  ].join('\n');
}

export function explainWorkload(
  target: string,
  set: ResourceSet,
  selection: Selection,
  paint: Paint,
): { text: string; failed: boolean } {
  const resources = set.read;
  const targets = findTargets(target, resources);
  const { changed, applied: edits } = processResources(set, { ...selection, mode: 'render' });
  const { reported } = processResources(set, { ...selection, mode: 'check' });
  const complete = selection.options.complete === true;
  const asItIs = predictor(resources, complete);
  const afterRender = predictor(
    resources.map((resource) => resource.with(changed.get(resource.origin) ?? resource.root)),
    complete,
  );
  let failed = false;
  const texts = targets.flatMap((resource) => {
    const [now, rendered] = [asItIs(resource), afterRender(resource)];
    const concerns = ({ finding, resource: on }: Reported): boolean =>
      on?.origin === resource.origin ||
      finding.affects?.some((each) => describeResource(each) === describeResource(resource)) === true;
    const findings = reported.filter(concerns);
    failed ||= fails(findings, selection.options);
    const own = changed.has(resource.origin)
      ? edits.filter((edit) => edit.at.resource.origin === resource.origin && !isInPlace(edit, resource))
      : [];
    return now && rendered ? [describe(now, rendered, own, findings, paint)] : [];
  });
  return { text: texts.join('\n'), failed };
}
