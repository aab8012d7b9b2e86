import type { CheckoutPaths } from './checkout-paths';

/** In the folder of an environment that `MAKE_LAYER` has made. */
export const LAYER_MARK = '.cadre-layer';

/**
 * Run by the user's own Python, with the place for the new environment, the worktree and the checkouts as its arguments. It
 * prints a line once it has started, and then the environment's folder.
 */
export const MAKE_LAYER = String.raw`
import sys
sys.path = [entry for entry in sys.path if entry]
import csv, json, os, shlex, sysconfig, venv
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

print('started', flush=True)
spare, worktree, *checkouts = map(Path, sys.argv[1:])
prefix = Path(sys.prefix).resolve()
windows = os.name == 'nt'


def write(file, text):
    # Never through a link, which may lead to a file of the user's.
    if os.path.lexists(file):
        file.unlink()
    file.write_text(text, 'utf-8', 'surrogateescape')


def counterpart(target):
    target = Path(target).resolve()
    inside = [checkout for checkout in checkouts if checkout == target or checkout in target.parents]
    return worktree / target.relative_to(inside[0]) if inside else None


def of_project(target):
    return None if prefix in Path(target).resolve().parents else counterpart(target)


def in_text(text):
    for checkout in checkouts:
        for end in '/', '"', "'":
            text = text.replace(repr(str(checkout))[1:-1] + end, '\0' + end)
    return text.replace('\0', repr(str(worktree))[1:-1])


def installed_copies(site):
    for origin in site.glob('*.dist-info/direct_url.json'):
        record = json.loads(origin.read_bytes())
        url = urlparse(record['url'])
        if url.scheme == 'file' and of_project(url2pathname(url.path)) and not record.get('dir_info', {'editable': True}).get('editable'):
            for row in csv.reader((origin.parent / 'RECORD').read_text('utf-8').splitlines()):
                yield row[0].split('/')[0].split('.')[0]


def inherit_packages(own):
    sites = [Path(entry) for entry in dict.fromkeys(sys.path) if entry.endswith(('site-packages', 'dist-packages'))]
    folders, imports, hidden = [], [], {}
    for site in filter(Path.is_dir, sites):
        folders.append(site)
        for entry in sorted(site.iterdir()):
            if entry.is_symlink() and of_project(entry):
                if not os.path.lexists(own / entry.name):
                    (own / entry.name).symlink_to(of_project(entry))
            elif entry.suffix == '.pth':
                for line in entry.read_text('utf-8-sig', 'surrogateescape').splitlines():
                    if line.startswith(('import ', 'import\t')):
                        imports.append(in_text(line))
                    elif line.strip() and not line.startswith('#'):
                        folders.append(of_project(site / line) or site / line)
            elif entry.suffix == '.py' and 'editable' in entry.name:
                write(own / entry.name, in_text(entry.read_text('utf-8')))
        hidden[str(site)] = sorted(set(installed_copies(site)))
    write(own / '_cadre_inherit.py', INHERIT % ([*map(str, folders)], hidden, imports))
    # It is read last, so that what is installed here later comes first.
    write(own / 'zzz-cadre.pth', 'import _cadre_inherit\n')


# Making the environment again writes a new pyvenv.cfg, and whoever does that expects an empty one.
INHERIT = '''import os, sys
def hide(site, names):
    finder = sys.path_hooks[-1](site)
    find = finder.find_spec
    finder.find_spec = lambda name, target=None: None if name in names else find(name, target)
    sys.path_importer_cache[site] = finder
with open(os.path.join(sys.prefix, 'pyvenv.cfg'), 'rb') as settings:
    is_layer = b'cadre-layer = true' in settings.read()
if is_layer:
    sys.path += [folder for folder in %r if folder not in sys.path]
    for sitedir, names in %r.items():
        if names:
            hide(sitedir, names)
    for line in %r:
        try:
            exec(line)
        except Exception as error:
            print('Error in a .pth file:', error, file=sys.stderr)
'''


def is_our_script(program):
    if windows:
        return program.suffix == '.exe' and program.parent == scripts
    with program.open('rb') as file:
        start = file.read(1024)
    return start.startswith(b'#!') and os.fsencode(Path(sys.executable).parent / 'python') in start


def inherit_programs(bin):
    python = str(bin / ('python.exe' if windows else 'python'))
    seen = {'python', 'pythonw', *(entry.name for entry in bin.iterdir() if entry.is_symlink())}
    for folder in [scripts, *map(Path, os.get_exec_path())]:
        for program in folder.iterdir() if os.access(folder, os.R_OK) and folder.is_absolute() else []:
            name = program.stem if windows else program.name
            if name in seen or name.lower().startswith('activate') or not (os.access(program, os.R_OK | os.X_OK) and program.is_file()):
                continue
            seen.add(name)
            if is_our_script(program):
                words = [python, str(program)]
            elif folder == scripts and counterpart(prefix):
                words = [str(program)]
            else:
                continue
            if windows:
                write(bin / (name + '.cmd'), '@"%s" %%*\n' % '" "'.join(words))
            else:
                write(bin / name, '#!/bin/sh\nexec %s "$@"\n' % ' '.join(map(shlex.quote, words)))
                (bin / name).chmod(0o755)


scripts = Path(sysconfig.get_path('scripts'))
layer = counterpart(prefix) or spare
is_ours, is_copy = (layer / '${LAYER_MARK}').exists(), (layer / 'pyvenv.cfg').exists()
if os.path.lexists(layer) and not is_ours and not is_copy:
    layer = spare
if is_ours or not is_copy:
    layer.mkdir(parents=True, exist_ok=True)
    (layer / '${LAYER_MARK}').touch()
    write(layer / '.gitignore', '*\n')
    venv.create(layer, symlinks=not windows)
    write(layer / 'pyvenv.cfg', (layer / 'pyvenv.cfg').read_text('utf-8') + 'cadre-layer = true\n')
    inherit_packages(next(layer.glob('Lib/site-packages' if windows else 'lib/*/site-packages')))
    inherit_programs(layer / ('Scripts' if windows else 'bin'))
print(json.dumps(str(layer)))
`;

/**
 * Python runs this at its start, after it has read its environment's path files. It serves an environment that Cadre has not
 * layered, such as one that a makefile or `conda run` chooses.
 */
export function siteCustomize({ worktree, checkouts }: CheckoutPaths): string {
  return String.raw`
import os, sys

def turn(entry):
    real = os.path.realpath(entry) + os.sep
    stays = [${JSON.stringify(worktree)}, os.path.realpath(sys.prefix)]
    if 'site-packages' in real or any(real.startswith(folder + os.sep) for folder in stays):
        return entry
    for checkout in ${JSON.stringify(checkouts)}:
        if real.startswith(checkout + os.sep) and not checkout == os.path.realpath(os.path.expanduser('~')):
            return os.path.normpath(os.path.join(stays[0], real[len(checkout) + 1:]))
    return entry

here = os.path.dirname(__file__)
sys.path[:] = [turn(entry) for entry in sys.path if entry != here]
for name, module in list(sys.modules.items()):
    if name.startswith('__editable__') and hasattr(module, 'MAPPING'):
        module.MAPPING.update({package: turn(place) for package, place in module.MAPPING.items()})

# The environment may have a module of this name too.
this = sys.modules.pop('sitecustomize')
try:
    import sitecustomize
except ImportError:
    sys.modules['sitecustomize'] = this
`;
}
