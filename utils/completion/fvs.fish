# Fish completion for fvs and fvs-opt, which know their own options.

function __fvs_complete
    set -l words (commandline -opc)
    set -l last (commandline -ct)
    set -l tool (string replace -r '^~/' $HOME/ -- $words[1])
    command -q $tool; or return
    $tool --complete $words[2..] "$last" 2>/dev/null
end

# Files are offered only where the tool offers nothing.
complete -c fvs -c fvs-opt -f -n '__fvs_complete | string length -q' \
    -a '(__fvs_complete)'
