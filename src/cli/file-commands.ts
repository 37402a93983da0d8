import { FINDING_CODES, FINDING_TYPES } from '../../functions';
import { collectInputs, type Request } from '../apps/files';
import { select, type Selection } from '../config/config';
import { readArgoEnvironment } from '../hosts/argocd';
import { STDIN, STDIN_NAME } from '../io/stdin';
import { writeAll } from '../io/write-files';
import { renderInPlace, renderStream } from '../manifests/render';
import { githubAnnotation, sarifLog } from '../reports/ci';
import { unifiedDiff } from '../reports/diff';
import { explainFinding, explainWorkload } from '../reports/explain';
import { safeJson } from '../reports/terminal';
import { formatSummary, formatText } from '../reports/text';
import { loadManifests, type Manifests, processStock } from '../run/run';
import { InputError } from '../support/input-error';
import { didYouMean } from '../support/nearest';
import { quote } from '../support/wording';
import type { Invocation } from './arguments';
import { FORMATS } from './commands';
import { type CommandOutcome, withoutNotes } from './outcome';
import { isTerminal, paintFor } from './output';
import { configsOf } from './settings';

/** The commands that read plain manifests. */

function requestOf({ flags, command }: Invocation, paths: readonly string[]): Request {
  if (paths.length === 0 && isTerminal(0)) {
    throw new InputError(`name a file or folder, as in "krm-propagate ${command} .", or pipe manifests in`);
  }
  const [context = [], others = []] = [flags.get('context'), flags.get('config')];
  return { paths: paths.length === 0 ? [STDIN] : paths, context, others, inPlace: flags.has('write') };
}

function read(request: Request, { options }: Selection): Manifests {
  const where = request.paths.map((path) => (path === STDIN ? STDIN_NAME : path)).join(', ');
  return loadManifests(collectInputs(request), options.namespace, where);
}

function renderRequest(request: Request, selection: Selection, asDiff: boolean): CommandOutcome {
  const { stock, inputs } = read(request, selection);
  const processed = processStock(stock, { ...selection, mode: request.inPlace === true ? 'in-place' : 'render' });
  const outcome = { stdout: '', findings: processed.reported, failed: processed.failed };
  if (processed.failed) return outcome;
  if (request.inPlace !== true && !asDiff) return { ...outcome, stdout: renderStream(inputs, processed) };
  const changes = renderInPlace(inputs, processed);
  const paint = paintFor(1);
  const stdout = asDiff ? changes.map((change) => unifiedDiff(change, paint)).join('') : '';
  if (request.inPlace !== true) return { ...outcome, stdout };
  writeAll(changes);
  return { ...outcome, stdout, notes: changes.map(({ input }) => `wrote ${input.name}`) };
}

function render(invocation: Invocation): CommandOutcome {
  const selection = select(...configsOf(invocation));
  return renderRequest(requestOf(invocation, invocation.operands), selection, invocation.flags.has('diff'));
}

function argocd(invocation: Invocation): CommandOutcome {
  if (invocation.operands.length > 0) {
    throw new InputError('"krm-propagate argocd" takes no path: it renders the current folder');
  }
  if (invocation.flags.has('context')) throw new InputError('under Argo CD, context is a parameter of the Application');
  const { options, request } = readArgoEnvironment(process.env);
  return renderRequest(request, select(...configsOf(invocation), { picks: undefined, options }), false);
}

function check(invocation: Invocation): CommandOutcome {
  const format = invocation.flags.get('format')?.at(-1) ?? 'text';
  if (!FORMATS.some((known) => known === format)) {
    throw new InputError(`--format takes ${FORMATS.join(', ')}, not ${quote(format)}${didYouMean(format, FORMATS)}`);
  }
  const selection = select(...configsOf(invocation));
  const { stock } = read(requestOf(invocation, invocation.operands), selection);
  const { reported, workloads, failed } = processStock(stock, { ...selection, mode: 'check' });
  const findings = reported.map(({ finding }) => finding);
  if (format === 'text') return { stdout: formatText(reported, workloads, paintFor(1)), failed };
  if (format === 'github') {
    return {
      stdout: findings.map(githubAnnotation).join(''),
      notes: [formatSummary(reported, workloads).trim()],
      failed,
    };
  }
  return {
    stdout: safeJson(format === 'json' ? { workloads, findings } : sarifLog(findings)),
    findings: withoutNotes(reported),
    failed,
  };
}

function explain(invocation: Invocation): CommandOutcome {
  const [target, ...paths] = invocation.operands;
  if (target === undefined) {
    throw new InputError('"krm-propagate explain" needs a KIND/NAME, such as Job/train, or the code of a finding');
  }
  if (!target.includes('/')) {
    const type = FINDING_TYPES.find(({ code }) => code === target);
    if (type !== undefined) return { stdout: explainFinding(type, paintFor(1)) };
    throw new InputError(
      `${quote(target)} is neither a KIND/NAME nor the code of a finding${didYouMean(target, FINDING_CODES)}`,
    );
  }
  const selection = select(...configsOf(invocation));
  const { text, failed } = explainWorkload(
    target,
    read(requestOf(invocation, paths), selection).stock,
    selection,
    paintFor(1),
  );
  return { stdout: text, failed };
}

export const FILE_COMMANDS = { render, argocd, check, explain };
