// Prints the public names of the SDK in the folder that is its argument, one a line, for e2e/compat.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';

const folder = process.argv[2] ?? '.';
const entry = join(folder, 'src/index.ts');
const program = ts.createProgram([entry], {
  strict: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.Preserve,
  lib: ['lib.es2023.d.ts', 'lib.dom.d.ts'],
  types: [],
});
const checker = program.getTypeChecker();
const spell = (type: ts.Type) => checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation);
const isOwn = (node: ts.Node) => !program.isSourceFileDefaultLibrary(node.getSourceFile());
const isHidden = (node: ts.Declaration) => (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) !== 0;

/** Returns a symbol's union type as it is written, since a union that it names may grow. */
function written(symbol: ts.Symbol): string | undefined {
  const node = (symbol.valueDeclaration as ts.ParameterDeclaration | undefined)?.type;
  return node && checker.getTypeFromTypeNode(node).isUnion() ? node.getText().replace(/\s+/g, ' ') : undefined;
}

/** Prints a function's types without the names of its parameters, which are free to change. */
function signature(name: string, call: ts.Signature): void {
  if (call.declaration && isHidden(call.declaration)) return;
  const each = call.parameters.map((parameter) => {
    const node = parameter.valueDeclaration;
    const type = written(parameter) ?? spell(checker.getTypeOfSymbol(parameter));
    if (!node || !ts.isParameter(node)) return type;
    return (node.dotDotDotToken ? '...' : '') + type + (checker.isOptionalParameter(node) ? '?' : '');
  });
  console.log(`${name}(${each.join(', ')}): ${spell(call.getReturnType())}`);
}

function value(name: string, type: ts.Type, spelling = spell(type)): void {
  const calls = type.getCallSignatures();
  if (calls.length > 0) for (const call of calls) signature(name, call);
  else if (!type.isUnion() && spelling.startsWith('{') && type.getProperties().length > 0) members(`${name}.`, type);
  else console.log(`${name}: ${spelling}`);
}

function members(prefix: string, type: ts.Type): void {
  for (const member of type.getProperties()) {
    const node = member.declarations?.[0];
    if (!node || !isOwn(node) || isHidden(node) || member.name.startsWith('#')) continue;
    const name = ts.getNameOfDeclaration(node)?.getText() ?? member.name;
    value(prefix + name + (member.flags & ts.SymbolFlags.Optional ? '?' : ''), checker.getTypeOfSymbol(member), written(member));
  }
}

const index = checker.getSymbolAtLocation(program.getSourceFile(entry)!)!;
for (const exported of checker.getExportsOfModule(index)) {
  const { name } = exported;
  const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
  const typeOnly = !(symbol.flags & ts.SymbolFlags.Value) || exported.declarations?.some(ts.isTypeOnlyExportDeclaration);
  console.log(name, typeOnly ? 'type' : 'value');
  // Those are made from package api, whose fields are listed as Go's.
  if (symbol.declarations?.[0]?.getSourceFile().fileName.endsWith('/api.ts')) continue;

  if (symbol.flags & ts.SymbolFlags.Type) {
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    if (type.isUnion()) for (const part of type.types) console.log(`${name} may be ${spell(part)}`);
    else if (type.getCallSignatures().length > 0) value(name, type);
    else members(`${name}.`, type);
  }
  if (typeOnly) continue;
  const type = checker.getTypeOfSymbol(symbol);
  if (symbol.flags & ts.SymbolFlags.Class) {
    for (const make of type.getConstructSignatures()) signature(`${name} new`, make);
    members(`${name} static `, type);
  } else value(name, type);
}

const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as { name: string; exports: object };
for (const path of Object.keys(manifest.exports)) console.log('import', join(manifest.name, path));
