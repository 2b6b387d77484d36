# shellcheck shell=bash
for name in {block,line,replace,copy,template,kept,real,file}.txt real.ini; do echo '# top' >"$name"; done
for name in block line replace; do echo '# top' >"invalid-$name"; done
ln -s real.txt link
ln -s real.ini link.ini
mkdir -p source found/inner elsewhere
ln -s ../kept.txt source/link
ln -s ../elsewhere found/beyond
printf 'first\ncaf\xe9\nlast\n' >found/latin
touch found/{inner/deep,recent} elsewhere/far
chmod 640 found/recent
touch -a -d '10 days ago' found/inner/deep
