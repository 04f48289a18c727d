function __cachequake_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] complete -- $words[2..] "$typed" 2>/dev/null
end

complete -c cachequake -n '__cachequake_offers | string length -q' -f -a '(__cachequake_offers)'
