import { collectInputs } from '../apps/files';
import { select } from '../config/config';
import { STDIN, STDIN_NAME } from '../io/stdin';
import { duplicateFindings } from '../manifests/input-checks';
import type { CheckRequest } from './request';
import { loadManifests } from './run';
import type { Unit } from './unit';

/** Paths without a project file. */
export function pathUnits({ paths, context, others = [], configs, rendered = false }: CheckRequest): Promise<Unit[]> {
  const selection = select(...configs);
  const inputs = collectInputs({ paths, context, others });
  const where = paths.map((path) => (path === STDIN ? STDIN_NAME : path)).join(', ');
  const { set } = loadManifests(inputs, selection.options.namespace, where);
  const findings = [...set.findings, ...duplicateFindings(set.resources)];
  const scope = { options: selection.options, files: inputs.map(({ name }) => name) };
  return Promise.resolve([{ cluster: undefined, set, selection, rendered, isSubject: () => true, findings, scope }]);
}
