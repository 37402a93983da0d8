import { isAbsolute, relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Location, Log, Result } from 'sarif';
import { FINDING_TYPES } from '../../functions';
import type { FindingReport } from '../engine/report-types';
import { isInside } from '../io/boundary';
import { STDIN_NAME } from '../io/stdin';
import { describeResource } from '../resource/resource';
import type { Severity } from '../support/finding-type';
import { VERSION } from '../support/version';
import { safe } from './terminal';

/** Reports for CI systems, which want paths from the folder that the check ran in. */

const SARIF_LEVELS: Readonly<Record<Severity, Result.level>> = { error: 'error', warning: 'warning', info: 'note' };

function pathOf({ file }: FindingReport): string | undefined {
  if (file === undefined || file === STDIN_NAME) return undefined;
  return isAbsolute(file) && !isInside('.', file) ? file : relative('.', file).replaceAll(sep, '/');
}

function fullMessage({ resource, message, remedy }: FindingReport): [string, string] {
  return [`${resource === undefined ? '' : `${describeResource(resource)}: `}${message}`, `Fix: ${remedy}`];
}

function sarifLocation(finding: FindingReport): Location {
  const { line, column, resource, path } = finding;
  const file = pathOf(finding);
  const uri = file && (isAbsolute(file) ? pathToFileURL(file).href : file.split('/').map(encodeURIComponent).join('/'));
  const region = line === undefined ? undefined : { startLine: line, startColumn: column };
  return {
    physicalLocation: uri === undefined ? undefined : { artifactLocation: { uri }, region },
    logicalLocations: resource && [{ name: path, fullyQualifiedName: describeResource(resource), kind: 'resource' }],
  };
}

export function sarifLog(findings: readonly FindingReport[]): Log {
  const rules = FINDING_TYPES.map(({ code, about, remedy, severity }) => ({
    id: code,
    shortDescription: { text: about },
    help: { text: remedy },
    defaultConfiguration: { level: SARIF_LEVELS[severity] },
  }));
  const results = findings.map((finding): Result => ({
    ruleId: finding.code,
    ruleIndex: rules.findIndex(({ id }) => id === finding.code),
    level: SARIF_LEVELS[finding.severity],
    message: { text: fullMessage(finding).join('\n') },
    locations: [sarifLocation(finding)],
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      { tool: { driver: { name: 'krm-propagate', version: VERSION, rules } }, columnKind: 'utf16CodeUnits', results },
    ],
  };
}

function commandData(text: string): string {
  return safe(text).replaceAll('%', '%25');
}

/** One of GitHub Actions' workflow commands. */
export function githubAnnotation(finding: FindingReport): string {
  const file = pathOf(finding);
  const place = file === undefined ? {} : { file, line: finding.line, col: finding.column };
  const properties = Object.entries({ ...place, title: finding.code })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${commandData(String(value)).replaceAll(':', '%3A').replaceAll(',', '%2C')}`);
  const command = finding.severity === 'info' ? 'notice' : finding.severity;
  return `::${command} ${properties.join(',')}::${fullMessage(finding).map(commandData).join('%0A')}\n`;
}
