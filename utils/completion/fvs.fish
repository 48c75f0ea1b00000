# Fish completion for fvs and fvs-opt, which know their own options.

function __fvs_complete
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    $words[1] --complete $words[2..] "$last" 2>/dev/null
end
complete -c fvs -c fvs-opt -a '(__fvs_complete)'
