#compdef wheelfix

local -a subcommands=(
    'repair:repair wheels, or installed files in place (the default)'
    'check:say what will not load, and why'
    'undo:restore what was repaired in place'
)
local context state state_descr line result=1
typeset -A opt_args

local -a common=(
    '(-n --dry-run)'{-n,--dry-run}'[print the plan and write nothing]'
    '--python=[ask this interpreter for its site folders]:interpreter:{_command_names -e}'
    '*--ignore=[drop a kind of finding]:CODE or CODE\:GLOB: '
    '--force[allow a change in place outside a site folder or under /usr]'
    '--strict[fail on warnings too]'
    '--json[print one JSON document]'
    '(-j --jobs)'{-j+,--jobs=}'[how many threads to use]:threads: '
    '(-q --quiet)'{-q,--quiet}'[print errors only]'
    '(-v --verbose)'{-v,--verbose}'[print every finding, file and entry]'
    '--color=[when to use colour]:when:(auto always never)'
    '(- : *)'{-h,--help}'[print a summary of the options]'
    '(- : *)'{-V,--version}'[print the version]'
)
local -a judging=(
    '*--with=[a wheel or folder that will be installed alongside]:wheel or folder:_files'
    '*--python-version=[a Python version that the wheel is for]:X.Y: '
    '*--gpu=[a card that it has to run on]:ARCH: '
    '--driver=[the NVIDIA driver that it will have]:version: '
    '*--exclude=[a library that the host provides]:GLOB: '
    '--keep-purelib[do not change Root-Is-Purelib]'
    '*--import=[run these imports, and judge only them]:NAME,NAME: '
    '--import-all[run the import of every native package]'
    '--timeout=[how long an import may take]:seconds: '
    '--trace=[run this, and learn what it really loads]:command: '
    '--bundle[also copy in libraries, and tag the wheel]'
    '--plat=[bundle, and reach this tag]:tag: '
    '--only-plat[add no older tag that also fits]'
    '--no-update-tags[bundle, but keep the tags]'
    '*--include=[bundle a library even if nothing links it]:GLOB: '
    '*--add-file=[put a file or a folder into the wheel]:SOURCE=DEST:_files'
    '--ldpaths=[bundle from these folders]:folders:_dir_list'
    '(-L --lib-sdir)'{-L+,--lib-sdir=}'[the end of the name of the folder of libraries]:suffix: '
    '--disable-isa-ext-check[tag code that needs a newer processor]'
    '--allow-pure-python-wheel[pass a wheel without ELF files through]'
)
local -a repairing=(
    '(-w --wheel-dir)'{-w+,--wheel-dir=}'[where repaired wheels go]:folder:_files -/'
    '--build-tag=[put a build tag on the output]:build tag: '
    '*--alias=[add a forwarding library]:NAME=TARGET: '
    '*--add-path=[make the matching files search a folder]:GLOB=DIR: '
    '*--drop-path=[remove the matching search path entries]:GLOB: '
    '--path-tag=[the dynamic tag that holds the search path]:tag:(auto runpath rpath)'
    '--clear-execstack[clear requests for an executable stack]'
    '--merge-copies[keep one of several identical libraries]'
    '--add-requirements[write the missing Requires-Dist lines]'
    '--strip[run strip on the ELF files]'
    '(-z --zip-compression-level)'{-z+,--zip-compression-level=}'[how hard to compress]:0 to 9: '
)
local -a specific
case ${words[(r)(repair|check|undo)]} in
undo) ;;
check) specific=($judging '--tree[show the dependency tree]') ;;
*) specific=($judging $repairing) ;;
esac

_arguments -s -S $common $specific \
    '1:command or target:->first' \
    '*:target:_files' && result=0

if [[ $state == first ]]; then
    _describe command subcommands && result=0
    _files && result=0
fi
return result
